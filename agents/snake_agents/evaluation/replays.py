"""Sets a scored episode up again on one board, for a caller who steps it."""

from collections.abc import Sequence
from typing import Self

from snake_agents.base.guard import Guard, Guarded
from snake_agents.base.guard.seats import GuardedRunner, options_brought
from snake_agents.base.opponents import Controller, controllers_of
from snake_agents.base.specs import Options, as_it_began, resolve_agent
from snake_agents.evaluation.boards import board_for
from snake_agents.evaluation.hosts import BLOCK
from snake_agents.evaluation.matches import Sides, deal, game_for, seat_sides
from snake_agents.evaluation.seeds import episode_seeds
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
        self._may_remember = True
        #: By seat, but for those that the game steers itself. The learner's comes before any other.
        self.controllers = {
            seat: controller
            for controller in reversed(controllers_of(batch))
            for place in controller.places
            for seat in place.team.seats
        }

    @classmethod
    def of_episode(cls, agent: object, env_id: str, seed: int, options: Options) -> Self:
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
    def of_game(cls, agents: Sequence[object], env_id: str, seed: int, options: Options) -> Self:
        """As `match` and `tournament` play it, with an agent for each seat."""
        return cls.of_sides([(it, [seat]) for seat, it in enumerate(agents)], env_id, seed, options)

    @classmethod
    def of_sides(cls, sides: Sides, env_id: str, seed: int, options: Options) -> Self:
        options = board_for(env_id, [agent for agent, _ in sides], options, open_seats=True)
        game = game_for(env_id, sum(len(seats) for _, seats in sides), options)
        return cls(seat_sides(game, sides, 1), options, seed)

    def deal(self, episode: int) -> None:
        episode = checks.whole("episode", episode, 0, 2**32 - 1)
        if self._learner and isinstance(runner := self._learner.places[0].runner, GuardedRunner):
            self._catch_up(self._learner, runner.guard, episode)
        self._deal(episode)

    def _deal(self, episode: int) -> None:
        deal(self.batch, self._seed, [episode])
        if self._learner:
            seeds = episode_seeds(self._seed, [episode])[:, 1].tolist()
            self._learner.places[0].runner.seed([0], seeds)

    def _catch_up(self, learner: Controller, guard: Guard, episode: int) -> None:
        """A file that keeps memory in its globals first plays the earlier episodes of its block."""
        guard.forget()
        guard.pardon()
        for earlier in range(episode - episode % BLOCK, episode) if self._may_remember else ():
            self._deal(earlier)
            for _ in range(self.game.step_limit):
                self.batch.step_steered()
                if learner.failures or self.batch.ended()[0]:
                    break
            if guard.is_running and not guard.has_changed():
                self._may_remember = False
            if guard.given_up or not self._may_remember:
                break
        guard.pardon()

    def close(self) -> None:
        self.batch.close()
