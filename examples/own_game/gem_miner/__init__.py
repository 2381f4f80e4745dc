"""Gem miner. Importing this registers the game, without yet loading or compiling it."""

import snake_env

snake_env.register("GemMiner-v0", "gem_miner.game:Miner", "miner")
