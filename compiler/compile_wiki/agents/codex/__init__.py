"""Codex CLI: its transcripts, which it calls rollouts, and our entries in its settings."""
