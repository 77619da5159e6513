"""Digests to candidate learnings, each tied to the quote that proves it."""
