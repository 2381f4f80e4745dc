"""Trains a run with Stable-Baselines3, alone or by self-play."""
