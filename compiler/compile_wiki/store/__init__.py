"""The record: one SQLite database per project."""
