"""SnakeColony: colonies of splitting snakes on one grid."""
