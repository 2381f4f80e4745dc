"""The agent `mcts`, which plans in any game on copies of its boards."""
