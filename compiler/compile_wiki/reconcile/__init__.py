"""Candidates to changes in the store."""
