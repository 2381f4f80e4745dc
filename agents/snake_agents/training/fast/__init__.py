"""Stable-Baselines3's PPO and DQN, and sb3-contrib's kinds of PPO, with compiled updates."""
