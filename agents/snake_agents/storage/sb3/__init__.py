"""Stable-Baselines3 models and their zips. This folder needs the extra `train`."""
