"""Providers, retries, the budget and the reply cache."""
