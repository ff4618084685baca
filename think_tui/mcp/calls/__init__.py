"""Whose call this is, where it belongs, and what it records and carries back."""
