"""Bringing files into the store."""
