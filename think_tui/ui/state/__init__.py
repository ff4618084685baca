"""What the person is looking at. None of it needs a terminal."""
