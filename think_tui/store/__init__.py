"""The home folder: the SQLite event log, the tables derived from it, and who is alive."""
