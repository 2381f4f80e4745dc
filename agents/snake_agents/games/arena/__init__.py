"""Agents for the arena."""
