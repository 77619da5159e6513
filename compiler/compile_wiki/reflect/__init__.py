"""Reflection: see what comes back across sessions, and bring the entries on it up to date."""
