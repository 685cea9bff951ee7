"""The results directory and its reports."""
