"""Search by meaning. Only `embedder` and `matrix` need the extra `meaning` to be imported."""
