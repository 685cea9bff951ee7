"""Recording graphs of our own engine in the trace format."""
