"""What each key does. These modules load before the first paint, so each function imports its own dialogs."""
