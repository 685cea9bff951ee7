"""Level 18, whose simulated model follows instructions in reviews."""
