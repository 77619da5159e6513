"""Write the files that hooks read."""
