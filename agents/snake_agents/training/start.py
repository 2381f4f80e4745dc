"""The trained policy that a run starts from, in place of random weights."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from snake_agents.policies.net import Net
from snake_agents.policies.wrappers import Wrappers
from snake_agents.profiles.recipes import OnPolicyRecipe, Recipe, ReplayRecipe
from snake_agents.storage import runs
from snake_agents.support.files import digest_of
from snake_agents.support.options import Options
from snake_env.support.checks import BadValue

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

    def recipe_from(self, usual: Recipe, longest: Recipe, changes: Mapping[str, object]) -> Recipe:
        """The recipe that trains it on: gentler than `usual`, in its shape, and with `changes`."""
        recipe = usual.for_trained_weights(longest).changed(self.shape)
        if isinstance(recipe, ReplayRecipe) and (
            gamma := self.history.get("recipe", {}).get("gamma")
        ):
            recipe = recipe.changed({"gamma": gamma})  # its values are sums under that discount
        if isinstance(longest, OnPolicyRecipe) and isinstance(self.weights, Net):
            # A new critic's errors would mislead the policy, so real rewards count for longer.
            trace = {"gae_lambda": round(1 - (1 - longest.gae_lambda) / 5, 6)}
            recipe = recipe.changed(trace | {"rollout_steps": 4 * longest.rollout_steps})
        recipe = recipe.changed(changes)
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
