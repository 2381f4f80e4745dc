"""SerpentArena: snakes that move at any angle."""
