"""Level 14, whose simulated model takes notes about customers."""
