"""Error messages that name the value, the cause and the fix."""
