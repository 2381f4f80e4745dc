"""Agents for the colony game. Each plays from the views of its snakes."""
