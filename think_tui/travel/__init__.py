"""Questions to a conversation's past: the patch between two points, who wrote a line, and which call broke a check."""
