"""Loads users' files of code, and finds the other files that they need."""
