"""What the commands, the API and the MCP tools do."""
