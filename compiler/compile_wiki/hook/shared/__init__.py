"""What the handlers share with each other and with the rest of the package."""
