"""Reading clients' logs into the store."""
