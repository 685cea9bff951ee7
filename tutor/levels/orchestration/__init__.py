"""Level 16, whose simulated model plays a planner, a worker and two agents."""
