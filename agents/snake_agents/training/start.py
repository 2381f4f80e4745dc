"""The trained policy that a run starts from, in place of random weights."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from snake_agents.core.agent import batch_of
from snake_agents.evaluation.config import config_for
from snake_agents.general.neural import Neural
from snake_agents.play.envs import learner_env
from snake_agents.policies.dense import DenseActor
from snake_agents.policies.net import Net
from snake_agents.policies.shipped import Policy
from snake_agents.policies.trained import PolicyAgent
from snake_agents.policies.wrappers import Normalize, Stack, Wrappers
from snake_agents.profiles.recipes import Recipe
from snake_agents.sources.built_in import BuiltInSource
from snake_agents.sources.made_agent import MadeSource
from snake_agents.sources.saved import SavedSource
from snake_agents.sources.sb3_model import ModelSource
from snake_agents.sources.source import AgentSource
from snake_agents.storage import runs, saved
from snake_agents.support.files import digest_of
from snake_agents.support.options import Options
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.support.checks import BadValue
from snake_env.support.extras import needs_extra

if TYPE_CHECKING:
    from snake_agents.training.sb3.weights import Sb3Weights

#: The algorithms that can train a net of each kind. The first is the default.
ALGOS_BY_KIND = {
    "actor-critic": ("ppo", "maskable-ppo", "a2c"),
    "masked": ("maskable-ppo", "ppo", "a2c"),
    "recurrent": ("recurrent-ppo",),
    "values": ("dqn",),
    "quantiles": ("qr-dqn",),
    "soft": ("sac",),
    "logistic": ("neural",),
}


class Start(NamedTuple):
    """A policy's weights, with all that a new run must keep for them to play as they did."""

    name: str
    #: A key of `ALGOS_BY_KIND`.
    kind: str
    #: The game's options, with its own `obs` and `actions`.
    options: Options
    #: The settings of a recipe that give a net its shape.
    shape: dict[str, Any]
    #: Plain weights, which have no critic, or a whole SB3 policy.
    weights: "Net | Sb3Weights"
    wrappers: Wrappers = ()
    #: Its run's record, if it has one.
    history: runs.Record = {}  # noqa: RUF012

    def algo_for(self, asked: str | None) -> str:
        algos = ALGOS_BY_KIND[self.kind]
        if asked is None:
            return self.history["algo"] if self.history.get("algo") in algos else algos[0]
        if asked not in algos:
            raise BadValue(f"the weights of {self.name} fit {' or '.join(algos)}, not {asked}")
        return asked

    def recipe_from(self, usual: Recipe, changes: Mapping[str, object]) -> Recipe:
        """The recipe that trains it on: gentler than `usual`, in its shape, and with `changes`."""
        recipe = usual.for_trained_weights().changed(self.shape).changed(changes)
        for name in self.shape.keys() & changes.keys() - {"network", "network_options"}:
            if getattr(recipe, name) != self.shape[name]:
                raise BadValue(
                    f"the weights of {self.name} have {name}={self.shape[name]}, "
                    f"and do not fit {name}={getattr(recipe, name)}"
                )
        return recipe

    def origin(self) -> dict[str, object]:
        """What the new run's record says of it. The digest tells its weights from any others."""
        weights = self.weights
        arrays = [weights.weights] if isinstance(weights, Net) else weights.arrays()
        digest = digest_of({"": b"".join(array.tobytes() for array in arrays)})[:16]
        known = {key: value for key, value in self.history.items() if key in ("steps", "init")}
        return {"name": self.name, "digest": digest, **known}

    def misfit(self, cause: str) -> BadValue:
        return BadValue(f"the weights of {self.name} do not fit these options: {cause}")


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
