"""The built-in course. Content only: one directory for each level."""
