"""Runs a hand-written agent in a process of its own, which can be killed.

It guards against mistakes, and is no sandbox. The process loads the agent, and makes handlers for
it: the same objects that play an agent with no guard. `Guard.call` then calls their methods.
"""
