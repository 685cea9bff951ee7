"""What a results directory stores, and the rules that turn it into final scores."""
