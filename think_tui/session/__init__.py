"""What a session is and what follows from it. Pure: no I/O and no clock."""
