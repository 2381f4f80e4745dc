"""For each game, all that is known about playing it."""
