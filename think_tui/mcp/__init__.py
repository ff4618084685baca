"""The thinking tools and their MCP server. Only `server` loads the SDK, so the Python API does without it."""
