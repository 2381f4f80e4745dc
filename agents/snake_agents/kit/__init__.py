"""Parts that the scripted agents of several games share."""
