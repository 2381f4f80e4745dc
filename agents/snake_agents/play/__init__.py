"""Plays agents: seats them, asks them for moves, steps their boards, and guards against faults."""
