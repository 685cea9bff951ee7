"""Running submitted notebooks in sandboxed kernels."""
