"""The thinking tools and their one reply wrapper, free of any transport."""
