"""One module for each group of commands. They import heavy libraries only when run."""
