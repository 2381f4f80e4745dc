"""Plumbing that every folder uses: checks of input, extras, notes on waiting, and threads."""
