"""The home folder, and the settings and secrets kept in it."""
