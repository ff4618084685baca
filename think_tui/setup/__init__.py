"""Registering the server and the hook with agent clients."""
