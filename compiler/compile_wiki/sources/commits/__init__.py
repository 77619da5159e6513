"""The messages of the main branch, as a source."""
