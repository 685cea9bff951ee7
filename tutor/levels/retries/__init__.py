"""Level 8, a package because its notebook imports `kitchen`."""
