"""Running an answer on its cases, scoring it and showing the result."""
