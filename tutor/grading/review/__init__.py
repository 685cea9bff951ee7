"""The review page: scoring by hand, in a browser."""
