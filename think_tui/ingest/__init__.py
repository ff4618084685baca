"""Bringing what lies in files into the store: following clients' logs, and `import`."""
