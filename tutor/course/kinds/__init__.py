"""The exercise kinds other than graphs. Each is a subclass of Exercise."""
