"""Fuzzy logic for your own agents. It lives with the games, whose built-in opponent uses it."""

from snake_env.kit.fuzzy import Chooser, appeal, choose, least_danger, membership

__all__ = ["Chooser", "appeal", "choose", "least_danger", "membership"]
