"""Reading ATIF, the trajectory format of Harbor, into the entries of a conversation."""
