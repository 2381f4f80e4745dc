"""Agents for the grid game."""
