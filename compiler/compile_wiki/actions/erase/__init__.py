"""Remove a text, or a whole project, from every byte that we own."""
