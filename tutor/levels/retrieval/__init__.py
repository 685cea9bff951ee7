"""Level 15, whose simulated model answers from the passages in its prompt."""
