"""What the tools, the UI, the command line and the hook do with the store."""
