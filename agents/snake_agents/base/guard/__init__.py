"""Runs a hand-written agent in a process of its own, which can be killed.

It guards against mistakes, and is no sandbox.
"""

from snake_agents.base.guard.process import Guard, Guarded, guarded, guarding_opponents

__all__ = ["Guard", "Guarded", "guarded", "guarding_opponents"]
