"""The store to pages, and people's edits back."""
