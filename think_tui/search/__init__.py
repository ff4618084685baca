"""Finding rows of the `steps` table by their words, for a person and for a model."""
