"""A memory for Claude Code that people can review."""
