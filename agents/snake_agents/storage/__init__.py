"""Runs and saved models: their formats, the files that they bundle, and how they are opened."""
