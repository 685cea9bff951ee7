"""The diagram of a graph: its model, layout and SVG."""
