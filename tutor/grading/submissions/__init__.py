"""Finding and reading what each student submitted."""
