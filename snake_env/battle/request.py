"""From a board to a request of Battlesnake's web API."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from snake_env.battle.board import Params
from snake_env.battle.position import RULESETS, SETTINGS

Point = tuple[int, int]


def points(cells: Sequence[Point]) -> list[dict[str, int]]:
    return [{"x": x, "y": y} for x, y in cells]


def game_entry(params: Params, is_alone: bool, game_id: str, timeout: int) -> dict[str, Any]:
    name = next(
        ruleset for ruleset, has in RULESETS.items() if has == (params.wrap, params.constrictor)
    )
    if name == "standard":
        if is_alone:
            name = "solo"
        elif params.royale:
            name = "royale"
    settings = {key: getattr(params, option) for option, key in SETTINGS.items()}
    settings["royale"] = {"shrinkEveryNTurns": params.shrink_every}
    # Squads are long gone from the game, but some bots still refuse a request without these.
    shares = ("allowBodyCollisions", "sharedElimination", "sharedHealth", "sharedLength")
    settings |= {"hazardMap": "", "hazardMapAuthor": "", "squad": dict.fromkeys(shares, False)}
    return {
        "id": game_id,
        "ruleset": {"name": name, "version": "snake-gymnasium", "settings": settings},
        "map": "royale" if params.royale else "standard",
        "timeout": timeout,
        "source": "custom",
    }


def hazards_entry(hazards: np.ndarray) -> list[dict[str, int]]:
    """A request's list of hazards, from the count at each [x, y]."""
    return points(np.argwhere(hazards).repeat(hazards[hazards > 0], axis=0).tolist())


def snake_entry(seat: int, body: Sequence[Point], health: int) -> dict[str, Any]:
    return {
        "id": f"snake_{seat}",
        "name": f"snake_{seat}",
        "latency": "0",
        "health": health,
        "body": points(body),
        "head": points(body[:1])[0],
        "length": len(body),
        "shout": "",
        "squad": "",
        "customizations": {"color": "", "head": "", "tail": ""},
    }
