"""What each kind of agent thinks, drawn over its game."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from snake_agents.base.neural import Neural
from snake_agents.base.opponents import Place
from snake_agents.base.planner import Planner
from snake_agents.base.policy import Policy
from snake_agents.base.specs import is_sb3_model
from snake_agents.games.arena.astar import AStar as ArenaAStar
from snake_agents.games.arena.hunter import Hunter
from snake_agents.games.arena.reflexes import Counting
from snake_agents.games.arena.reflexes import Fuzzy as ArenaFuzzy
from snake_agents.games.grid.filler import Filler
from snake_agents.games.grid.fuzzy import Fuzzy as GridFuzzy
from snake_agents.games.grid.safe import Safe
from snake_agents.games.grid.searchers import Searcher
from snake_agents.games.pursuit.fuzzy import Fuzzy as PursuitFuzzy
from snake_env.arena.draw import draw_sensor
from snake_env.arena.sectors import sense
from snake_env.engine.chase import Targets
from snake_env.engine.intrinsics import pick
from snake_env.engine.scene import FOOD, PLAYERS, WHITE, Scene, Words, centres_of
from snake_env.grid.level import STEPS


class Bars(NamedTuple):
    title: str
    values: dict[str, float]


def chooser_of(agent: Any) -> Any:
    """The record with the agent's live weights, or None if it has no chooser."""
    has_one = isinstance(agent, GridFuzzy | Hunter | PursuitFuzzy)
    return agent.mind.memory.notes[0] if has_one else None


def draw_thoughts(scene: Scene, place: Place) -> Bars | None:
    agent, names = place.runner.agent, place.team.batch.game.action_names
    if isinstance(agent, Planner) and not isinstance(agent, Policy):
        return _draw(agent, scene)
    if isinstance(agent, Policy):
        title, values = "Action probabilities", softmax(agent.ratings())
    elif isinstance(agent, Neural) and len(place.team):
        title, values = "The net's outputs", agent.ratings()
    elif is_sb3_model(agent) and len(place.team):
        title, values = _ratings_of(agent, place)
        names = names if place.team.batch.is_discrete else ("turn", "throttle")
    else:
        return None
    return Bars(title, dict(zip(names, values.tolist(), strict=False)))


def _ratings_of(model: Any, place: Place) -> tuple[str, np.ndarray]:
    if not place.team.batch.is_discrete:
        return "Action", place.actions[-1]
    if hasattr(model.policy, "lstm_actor"):
        return "Action", np.arange(model.action_space.n) == place.actions[-1]
    seen = model.policy.obs_to_tensor(place.observations[-1:])[0]
    if hasattr(model.policy, "get_distribution"):
        masks = {key: it[-1:] for key, it in place.runner.masks().items()}
        shares = model.policy.get_distribution(seen, **masks).distribution.probs
        return "Action probabilities", shares[0].detach().numpy()
    net = getattr(model, "q_net", None) or model.quantile_net
    values = net(seen).detach().numpy()
    return "Action values", values.reshape(-1, values.shape[-1]).mean(axis=0)


@functools.singledispatch
def _draw(agent: Planner, scene: Scene) -> Bars | None:
    return None


@_draw.register
def _draw_search(agent: Searcher, scene: Scene) -> None:
    seen, view = agent.mind.tools.space.seen, agent.batch.view(0)
    cells = np.unique(seen["cell"][seen["search"] > agent.mind.memory.notes["earlier"][0]])
    scene.floor().tiles(centres_of(view.positions(cells)), PLAYERS[1], 0.22)
    _draw_plan(agent, scene)


@_draw.register
def _draw_lanes(agent: Safe | Filler, scene: Scene) -> None:
    route, view = agent.mind.memory, agent.batch.view(0)
    for heading, step in enumerate(STEPS if route.notes["whole_lanes"][0] else ()):
        cells = centres_of(view.positions(np.flatnonzero(route.exits[0] >> heading & 1)))
        ahead = np.array(step[::-1])
        for side in (ahead[::-1], -ahead[::-1]):  # an arrowhead between the two cells
            tips, backs = cells + 0.56 * ahead, cells + 0.44 * ahead + 0.11 * side
            scene.floor().lines(tips, backs, 0.025, (96, 108, 130))
    _draw_plan(agent, scene)


def _draw_plan(agent: Planner, scene: Scene) -> None:
    plan, view = agent.mind.memory, agent.batch.view(0)
    steps = np.array(STEPS)[plan.headings[0, plan.notes["done"][0] : plan.notes["size"][0]]]
    ends = centres_of((view.head + steps.cumsum(axis=0)) % view.size)
    starts = ends - steps[:, ::-1]
    starts[:1] += 0.4 * steps[:1, ::-1]  # clear of the eyes
    scene.lines(starts, ends, 0.05, WHITE)


@_draw.register
def _draw_tree(agent: ArenaAStar, scene: Scene) -> None:
    made, last = agent.mind.tools.reached
    nodes, path = agent.mind.tools.nodes[:made], [last]
    points = np.column_stack([nodes["x"], nodes["y"]])
    scene.floor().lines(points[1:], points[nodes["parent"][1:]], scene.pixel / 2, PLAYERS[1])
    while path[-1]:
        path.append(nodes["parent"][path[-1]])
    scene.floor().path(points[path], scene.pixel, WHITE)


@_draw.register
def _draw_sectors(agent: ArenaFuzzy | Counting, scene: Scene) -> Bars | None:
    params, snakes = agent.batch.game.params, agent.batch.view(0).snakes
    if not snakes[params.player].alive:
        return None
    draw_sensor(scene, params, snakes[params.player], snakes)
    board = pick(agent.batch.world.boards, 0)
    records = board._replace(
        snakes=board.snakes.view(np.recarray), things=board.things.view(np.recarray)
    )
    threats = [float(max(sector)) for sector in sense(params, records, params.player)]
    return Bars("Greatest threats", dict(zip(agent.batch.game.action_names, threats, strict=True)))


@_draw.register
def _draw_foods(agent: GridFuzzy, scene: Scene) -> None:
    board = pick(agent.batch.world.boards, 0)
    foods = agent.batch.view(0).positions(board.foods[: board.state["food_count"]])
    _draw_appeals(agent, agent.mind.tools, centres_of(foods), scene)


@_draw.register
def _draw_pellets(agent: Hunter, scene: Scene) -> None:
    _draw_appeals(agent, agent.mind.tools.targets, agent.batch.view(0).food, scene)


@_draw.register
def _draw_mice(agent: PursuitFuzzy, scene: Scene) -> None:
    view = agent.batch.view(0)
    tank = view.tanks.positions[agent.batch.game.params.player]
    scene.floor().discs([tank], agent.mind.tools.chooser.reach, WHITE, 0.04)
    _draw_appeals(agent, agent.mind.tools.targets, view.mice.positions, scene)


def _draw_appeals(agent: Planner, targets: Targets, points: np.ndarray, scene: Scene) -> None:
    for index, (point, appeal) in enumerate(zip(points, targets.appeals.tolist(), strict=False)):
        if appeal > -math.inf:
            colour = FOOD if index == chooser_of(agent)["target"] else WHITE
            scene.labels.append((point - (0, 28 * scene.pixel), Words(f"{appeal:.2f}", colour)))


def mark_players(scene: Scene, place: Place, by_hand: bool) -> None:
    """Ring the selected character, where there are several, and its chooser's target."""
    view, agent, seat = place.team.batch.view(0), place.runner.agent, place.team.seats[0]
    match place.team.batch.game.name:
        case "colony":
            heads = [snake.body[0] for snake in view.snakes if snake.colony == seat]
            # The keyboard steers the oldest, and a net's outputs are the youngest's.
            points, size = centres_of(heads[:1] if by_hand else heads[-1:]), 14
        case "arena":
            points, size = view.snakes[seat].bones[:1], 14
        case "pursuit":
            points, size = view.tanks.positions[seat : seat + 1], 30
            if not by_hand and isinstance(agent, PursuitFuzzy):
                target = chooser_of(agent)["target"]
                for mouse in view.mice.positions[target : target + 1] if target >= 0 else ():
                    scene.ring(mouse, 18 * scene.pixel, 2 * scene.pixel, FOOD)
        case _:
            return
    for point in points:
        scene.ring(point, size * scene.pixel, 1.5 * scene.pixel, WHITE, 0.7)
