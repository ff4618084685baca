"""What opencode 2 does differently. It shares its command, its folders and its database file with version 1."""
