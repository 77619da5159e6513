"""The store to the hooks' snapshot, search and the graph."""
