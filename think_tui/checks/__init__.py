"""Whether a shell command is a check, and what its output says."""
