"""The colony game over HTTP: a server for bots, its live page, and a client for any agent."""
