"""What an agent is, how one is loaded and called, and the parts that several games use."""
