"""What a game's server and its reader of logs build on."""
