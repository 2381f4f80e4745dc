"""The small net that learns while it plays."""

from snake_agents.general.neural import Neural

__all__ = ["Neural"]
