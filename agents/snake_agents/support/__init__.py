"""Plumbing that every folder uses: files, trust, options as text, Ctrl-C and random streams."""
