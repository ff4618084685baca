"""Turning sessions into styled lines. No text is ever parsed as markup, and none of this needs a running app."""
