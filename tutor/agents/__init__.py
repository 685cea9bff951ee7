"""Chat models, tools and the tool loop."""
