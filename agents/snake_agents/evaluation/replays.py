"""Sets a scored episode up again on one board, for a caller who steps it."""

from collections.abc import Sequence
from typing import Any, Self

from snake_agents.base.guard import Guarded
from snake_agents.base.guard.seats import options_brought
from snake_agents.base.opponents import Controller, close_seats, controllers_of
from snake_agents.base.specs import Options, as_it_began, resolve_agent
from snake_agents.evaluation.boards import board_for
from snake_agents.evaluation.matches import Sides, deal, game_for, seat_sides
from snake_agents.evaluation.report import episode_seeds
from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.registry import find_id, make_game


class Replay:
    """A step is `batch.steer_opponents()` and then `batch.step_steered(ask_opponents=False)`."""

    def __init__(
        self, batch: Batch, options: Options, seed: int, learner: Controller | None = None
    ) -> None:
        self.batch, self.game, self.options = batch, batch.game, options
        self._seed, self._learner = checks.seed(seed), learner
        #: By seat, but for those that the game steers itself. The learner's comes before any other.
        self.controllers = {
            seat: controller
            for controller in reversed(controllers_of(batch))
            for place in controller.places
            for seat in place.team.seats
        }

    @classmethod
    def of_episode(cls, agent: Any, env_id: str, seed: int, options: Options) -> Self:
        """As `evaluate` plays it. A failure of seat 0 ends the episode before the step."""
        env_id = find_id(env_id)
        options = board_for(env_id, [agent], options)
        if isinstance(agent, Guarded):
            chosen = options | options_brought(agent, env_id, options)
        else:
            agent = as_it_began(resolve_agent(agent, env_id, options))
            chosen = agent.options
        batch = Batch(make_game(env_id, **chosen), 1)
        learner = Controller(agent, batch, None)
        batch.opponents = [learner, *batch.opponents]
        return cls(batch, options, seed, learner)

    @classmethod
    def of_game(cls, agents: Sequence[Any], env_id: str, seed: int, options: Options) -> Self:
        """As `match` and `tournament` play it, with an agent for each seat."""
        return cls.of_sides([(it, [seat]) for seat, it in enumerate(agents)], env_id, seed, options)

    @classmethod
    def of_sides(cls, sides: Sides, env_id: str, seed: int, options: Options) -> Self:
        options = board_for(env_id, [agent for agent, _ in sides], options, open_seats=True)
        game = game_for(env_id, sum(len(seats) for _, seats in sides), options)
        return cls(seat_sides(game, sides, 1), options, seed)

    def deal(self, episode: int) -> None:
        episode = checks.whole("episode", episode, 0, 2**63)
        deal(self.batch, self._seed, [episode])
        if self._learner:
            seeds = episode_seeds(self._seed, [episode])[:, 1].tolist()
            self._learner.places[0].runner.seed([0], seeds)

    def close(self) -> None:
        close_seats(self.batch)
