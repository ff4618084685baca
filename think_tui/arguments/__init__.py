"""A tool's arguments, as models really send them."""
