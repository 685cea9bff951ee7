"""Runs as plain data: the format, and recording it."""
