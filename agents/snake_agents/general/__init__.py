"""The agents that play any game."""
