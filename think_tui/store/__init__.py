"""All SQL: the event log, the tables beside it, and who is alive."""
