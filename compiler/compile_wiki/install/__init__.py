"""The user's Claude Code settings: putting our hooks in, taking them out, and checking them."""
