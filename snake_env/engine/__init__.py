"""What a game is, and how its boards are compiled, stepped and saved."""
