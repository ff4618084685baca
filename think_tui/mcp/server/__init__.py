"""The tools, resources and prompts over MCP."""
