"""Judging agents: episodes, rankings, duels and tournaments."""
