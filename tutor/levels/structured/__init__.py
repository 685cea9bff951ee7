"""Level 12, whose simulated model reads pizza orders."""
