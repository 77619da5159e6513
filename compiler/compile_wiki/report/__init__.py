"""The wiki and its record as one HTML file."""
