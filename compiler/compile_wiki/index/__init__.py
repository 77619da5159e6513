"""Embeddings and Chroma: an index that can always be rebuilt from the store."""
