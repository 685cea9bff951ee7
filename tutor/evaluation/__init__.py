"""Running a graph on a dataset, and scoring each run by its trace."""
