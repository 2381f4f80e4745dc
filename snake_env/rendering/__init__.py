"""From a game's scene to pixels and windows."""
