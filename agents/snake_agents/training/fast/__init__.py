"""`FastPPO` and `FastDQN`: Stable-Baselines3's algorithms with compiled updates."""
