"""A folder for each agent client, holding all that is known of it."""
