"""Handling a tool call: who made it, which session it belongs to, what it records and what its reply carries."""
