"""What a game is, and how a batch of its boards is stepped and saved."""
