"""Search the learnings, past errors and mined files, and relate them in a graph."""
