"""Interactive controls that need a running kernel."""
