"""SnakeGrid, the classic game."""
