"""Building, validating and compiling a graph."""
