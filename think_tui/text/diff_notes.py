"""The lines that stand in a stored diff for what its hunks cannot show."""

ADDED = "\\ A new file"
DELETED = "\\ The file was deleted"
# The new path follows.
MOVED_TO = "\\ Moved to: "
CUT_HERE = "\\ Cut here: "
