"""Agents for the pursuit."""
