"""Other people's text: cleaning, limiting, comparing and reading it."""
