"""A session as one HTML page, which has no script and needs no network."""
