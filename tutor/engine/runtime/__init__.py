"""Running a graph. Start reading at scheduler.py."""
