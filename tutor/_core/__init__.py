"""Helpers that every package may import. None of them is public."""
