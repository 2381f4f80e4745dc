"""The games for Stable-Baselines3. Needs the `train` extra."""

from snake_env.support.extras import needs_extra

with needs_extra("train"):
    from snake_env.sb3.extractor import BattleView, HeadCnn, HeadView, SmallCnn
    from snake_env.sb3.vec_env import GameVecEnv, make_vec_env

__all__ = ["BattleView", "GameVecEnv", "HeadCnn", "HeadView", "SmallCnn", "make_vec_env"]
