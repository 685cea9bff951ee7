"""Level 13, whose simulated models have a small context window."""
