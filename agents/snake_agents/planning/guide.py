"""A policy in the form that a search needs, from whatever a user gave as `policy`."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from snake_agents.core.agent import SeatEnv
from snake_agents.policies.critic import Critic
from snake_agents.policies.shipped import Policy
from snake_agents.policies.trained import Actor, PolicyAgent, Trained
from snake_agents.policies.wrappers import Wrappers
from snake_agents.sources.built_in import BuiltInSource
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.saved import SavedSource
from snake_agents.sources.sb3_model import ModelSource
from snake_agents.sources.source import AgentLike, AgentSource
from snake_agents.storage import saved
from snake_agents.support.options import Options
from snake_env.engine.batch import Batch
from snake_env.engine.game import AGENT_OPTIONS, Game
from snake_env.support.checks import BadValue
from snake_env.teams.team import LonePlayer


class Guide(NamedTuple):
    """A policy that leads a search's rollouts, and may judge the positions at their ends."""

    actor: Actor
    wrappers: Wrappers
    #: Its own `obs` and `actions`, and the `rewards` that its critic predicts, if it knows those.
    options: Options
    critic: Critic | None = None
    #: For a policy that plays in any action mode: from its move on each board to the env's action.
    as_actions: Callable[[np.ndarray], np.ndarray] | None = None


def guide_for(policy: AgentLike, batch: Batch) -> Guide:
    """The guide for the player whose game this batch holds."""
    source = parse_agent(policy, batch.game.name)
    options = _options_for(source, batch.game)
    if isinstance(source, ModelSource):
        from snake_agents.storage.sb3 import critic, fitting

        trained = fitting.from_model(source.model, source.env_id, options)
        return _of_sb3(trained, *critic.of_model(source.model, trained))
    if isinstance(source, SavedSource):
        file = saved.weights_of(Path(source.name))
        if file.suffix.lower() == ".zip":
            trained = saved.open_zip(file, source.env_id, options)
            from snake_agents.storage.sb3 import critic

            return _of_sb3(trained, *critic.of_zip(file, trained, source.stored_options()))
    if isinstance(source, SavedSource | BuiltInSource):
        loaded = source.load(options)
        own = _own(loaded.options)
        if isinstance(source, SavedSource):
            batch = batch.seen_as(batch.game.as_seen_with(own))
        agent = loaded.make(SeatEnv(LonePlayer(batch)))
        if isinstance(agent, Policy):
            return Guide(agent.as_actor(), (), agent.own_options, as_actions=agent.as_actions)
        if isinstance(agent, PolicyAgent):
            return Guide(agent.actor, agent.wrappers, own)
    raise BadValue(
        f"policy must be ppo, or a run, model or .npz that Stable-Baselines3 trained, not {source}"
    )


def _options_for(source: AgentSource, game: Game) -> Options:
    """The game's options. A model that does not know its `obs` is taken to have the env's."""
    options, usual = dict(vars(game.config)), game.config_type()
    knows_its_own = source.stored_options() is not None
    if isinstance(source, ModelSource):
        from snake_agents.storage.sb3.fitting import game_of

        knows_its_own = game_of(source.model) is not None
    for key in AGENT_OPTIONS:
        if key == "rewards" or knows_its_own or options[key] == getattr(usual, key):
            del options[key]
    return options


def _own(options: Options) -> Options:
    return {key: options[key] for key in saved.OWN_OPTIONS if key in options}


def _of_sb3(trained: Trained, critic: Critic | None, rewards: Options) -> Guide:
    from snake_agents.storage.sb3.fitting import with_quickest_actor

    actor = with_quickest_actor(trained).actor
    return Guide(actor, trained.wrappers, _own(trained.options) | rewards, critic)
