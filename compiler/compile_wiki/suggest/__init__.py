"""Guards that a model drafts, and their replay over what agents did in the project."""
