"""The small net that learns while it plays."""

from snake_agents.base.neural import Neural

__all__ = ["Neural"]
