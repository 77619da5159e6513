"""Guards: whether a tool call breaks a rule."""
