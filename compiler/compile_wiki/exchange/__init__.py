"""Bring in the memories that people already have, and carry a store from one place to another."""
