"""One window in which to play, watch and record every game."""
