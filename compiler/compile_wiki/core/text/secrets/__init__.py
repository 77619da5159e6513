"""Find the secrets in a text: by their shape, their name, their flag or their position."""
