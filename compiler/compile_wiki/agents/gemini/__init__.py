"""Gemini CLI: its transcripts, settings and hook registrations."""
