"""Recording LangGraph graphs in the trace format."""
