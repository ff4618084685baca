"""A conversation's past: asking it (`diff`, `why`, `bisect`), and going back to it (`rewind`, `fork`)."""
