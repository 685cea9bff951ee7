"""Level 19, whose simulated model errs at a seeded rate."""
