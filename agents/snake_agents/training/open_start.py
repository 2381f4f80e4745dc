"""From what a user gave as `init` to the weights that a run starts from."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from snake_agents.core.agent import batch_of
from snake_agents.evaluation.config import config_for
from snake_agents.general.neural import Neural
from snake_agents.play.envs import learner_env
from snake_agents.policies.dense import DenseActor
from snake_agents.policies.shipped import Policy
from snake_agents.policies.trained import PolicyAgent
from snake_agents.policies.wrappers import Normalize, Stack, Wrappers
from snake_agents.sources.built_in import BuiltInSource
from snake_agents.sources.made_agent import MadeSource
from snake_agents.sources.saved import SavedSource
from snake_agents.sources.sb3_model import ModelSource
from snake_agents.sources.source import AgentSource
from snake_agents.storage import saved
from snake_agents.support.options import Options
from snake_agents.training.start import Start
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.support.checks import BadValue
from snake_env.support.extras import needs_extra


def open_start(source: AgentSource, given: Options, has_own_opponents: bool) -> Start:
    """Open the policy. It keeps the options that it trained with, but for the `given` ones."""
    options = config_for(source.env_id, [source], given, open_seats=has_own_opponents)
    start = _open(source, options)
    own = {key: start.options[key] for key in saved.OWN_OPTIONS if key in start.options}
    if stored := source.stored_options():
        if isinstance(given.get("rewards", {}), Mapping):
            own |= stored.usable(skip=stored.recorded.keys() - {"rewards"})
        if isinstance(own.get("rewards"), dict):
            options["rewards"] = own["rewards"] | given.get("rewards", {})
    wrappers = start.wrappers
    shape = dict(start.shape)
    if start.kind != "logistic":
        shape["frames"] = next((one.frames for one in wrappers if isinstance(one, Stack)), 1)
        shape["normalize"] = any(isinstance(one, Normalize) for one in wrappers) or bool(
            source.history().get("recipe", {}).get("normalize")
        )
    return start._replace(options=own | options, shape=shape, history=source.history())


def _open(source: AgentSource, options: Options) -> Start:
    file = saved.weights_of(Path(source.name)) if type(source) is SavedSource else None
    if isinstance(source, ModelSource) or (file and file.suffix.lower() != ".npz"):
        with needs_extra("train"):
            from snake_agents.training.sb3.weights import start_from_sb3
        return start_from_sb3(source, file, options)
    if file or isinstance(source, BuiltInSource | MadeSource):
        loaded = source.load(options)
        plain = {key: value for key, value in loaded.options.items() if key != "opponents"}
        env = learner_env(source.env_id, plain, "batch")
        with contextlib.closing(batch_of(env)) as batch:
            agent, seen = (
                loaded.make(env),
                {key: batch.game.options()[key] for key in AGENT_OPTIONS},
            )
        if isinstance(agent, Neural):
            shape = {"layers": tuple(agent.net.sizes[1:-1].tolist())}
            return Start(source.name, "logistic", seen | loaded.options, shape, agent.net)
        if isinstance(agent, Policy):
            return _of_dense(source.name, agent.as_actor(), (), agent.own_options)
        if isinstance(agent, PolicyAgent) and isinstance(agent.actor, DenseActor):
            return _of_dense(source.name, agent.actor, agent.wrappers, loaded.options)
    raise BadValue(
        f"init must be a run, an SB3 zip or model, an .npz, or the agent ppo or neural; "
        f"{source} has no weights that can be trained"
    )


def _of_dense(name: str, actor: DenseActor, wrappers: Wrappers, options: Options) -> Start:
    form = actor.form
    if form.squashes:
        raise BadValue(f"{name} lacks the critics that SAC learns from; start from its run or zip")
    shape = {"layers": tuple(actor.net.sizes[1:-1].tolist()), "activation": form.activation}
    flatten = "stable_baselines3.common.torch_layers:FlattenExtractor"
    shape |= {"network": flatten if form.divisor > 1 else None}  # type: ignore[dict-item]
    if form.outputs == "values":
        return Start(name, "values", options, shape, actor.net, wrappers)
    kind = "masked" if form.uses_masks else "actor-critic"
    return Start(name, kind, options, shape | {"shared": False}, actor.net, wrappers)
