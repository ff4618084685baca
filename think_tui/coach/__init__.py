"""The coach's rules, and its memory of dead ends. Pure: no I/O and no clock."""
