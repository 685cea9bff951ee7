"""The graph engine. Start reading at runtime/scheduler.py, which holds the step loop."""
