"""`board`, the read-only view of a game, in Python and in compiled code."""
