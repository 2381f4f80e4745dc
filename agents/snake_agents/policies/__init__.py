"""Trained nets as agents. Nothing here needs torch."""
