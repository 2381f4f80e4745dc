"""What can stand for an agent. `parse.parse_agent` makes an `AgentSource` of any of it."""
