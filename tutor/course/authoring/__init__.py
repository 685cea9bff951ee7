"""Building notebooks from lessons, and verifying them."""
