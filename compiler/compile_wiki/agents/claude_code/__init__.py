"""Claude Code: its transcripts, tools and settings."""
