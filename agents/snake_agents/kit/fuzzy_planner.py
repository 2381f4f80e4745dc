"""The base of the fuzzy agents, whose weights and membership bounds are their options."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from snake_agents.core.agent import Env
from snake_agents.core.planner import Planner
from snake_agents.core.thoughts import Bars
from snake_env.kit.chase import WEIGHTS
from snake_env.support import checks

#: Of a membership function: the value at which it is 0, and the value at which it is 1.
Bounds = tuple[float, float]
_SMALLEST, _LARGEST = 1e-6, 1e6


class FuzzyPlanner(Planner):
    """A planner with an option for each field of the named tuple `defaults`.

    A field is the weight of a threat (`*_weight`), the `Bounds` of a membership (`*_bounds`), or
    the field of that name in a `Chooser`.
    """

    defaults: ClassVar[Any]

    def __init__(self, env: Env, **options: object) -> None:
        checks.known_options(type(self).__name__, options, self.defaults._fields)
        for name, value in options.items():
            setattr(self, name, _checked(name, value))
        super().__init__(env)

    @property
    def settings(self) -> Any:
        """`defaults`, with the options that were given."""
        defaults = self.defaults._asdict().items()
        return self.defaults._make(getattr(self, name, default) for name, default in defaults)


def _checked(name: str, value: object) -> float | Bounds:
    """The value of a fuzzy agent's option, checked by the kind that its name shows."""
    if name.endswith("_weight"):
        return checks.number(name, value, 0, 1)
    if name in WEIGHTS:
        return checks.number(name, value)
    if not name.endswith("_bounds"):
        return checked_extent(name, value)
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise checks.BadType(f"{name} must be two numbers, (zero_at, one_at), not {value!r}")
    zero_at, one_at = (checks.number(name, bound, -_LARGEST, _LARGEST) for bound in value)
    if abs(zero_at - one_at) < _SMALLEST:
        raise checks.BadValue(f"{name} must be two different numbers, not {value!r}")
    return zero_at, one_at


def checked_extent(name: str, value: object) -> float:
    """A chooser's `reach`, `spread` or `devotion`: the one bound of a membership that is not 0."""
    return checks.number(name, value, _SMALLEST, _LARGEST)


def threat_bars(names: Sequence[str], threats_by_move: Iterable[Iterable[float]]) -> list[Bars]:
    """A group of bars for each of the moves forward, left and right."""
    moves = zip(("forward", "left", "right"), threats_by_move, strict=True)
    return [Bars.of(f"Threats: {move}", names, threats) for move, threats in moves]
