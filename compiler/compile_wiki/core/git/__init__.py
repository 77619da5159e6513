"""Running git, and reading the user's repository."""
