"""Trains the value networks of Battlesnake's `minimax` on its own games, and stores their weights.

    python scripts/minimax_weights.py

Each round plays a batch of games with the latest networks, and fits them to the positions of the
last few rounds. The first round has no networks, so it judges as `flood` does.
Progress is saved under runs/, so a training that is interrupted goes on where it stopped.
"""

import math
import pickle
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from snake_agents.games.battle.search.choices import lowest, size
from snake_agents.games.battle.search.deepening import decide
from snake_agents.games.battle.search.features import features_of, view_of
from snake_agents.games.battle.search.judge import FLOOD, learnt
from snake_agents.games.battle.search.network import (
    FEATURES,
    NETWORK,
    NETWORKS,
    UNITS,
    WEIGHTS,
    network_for,
)
from snake_agents.games.battle.search.tree import MAX_DEPTH, Judgement, Tree, new_tree, plant
from snake_env.battle.board import Board, Params
from snake_env.battle.game import Battle
from snake_env.compiler.intrinsics import pick, with_player
from snake_env.compiler.jit import kernel
from snake_env.engine.batch import Batch
from snake_env.support.threads import usable_cores


class Round(NamedTuple):
    #: The budget of a move's search on 11x11.
    nodes: int
    #: How much a position's target leans on the next one's, rather than on its own search.
    lambda_: float = 0.96
    #: The networks are fitted to this many of the latest rounds.
    kept: int = 3
    learning_rate: float = 6e-3


CHECKPOINT = Path("runs/minimax_weights.pickle")
ROUNDS = [
    Round(nodes=1, lambda_=1.0),
    Round(nodes=20, lambda_=0.98),
    Round(nodes=20),
    *[Round(nodes=40)] * 2,
    *[Round(nodes=120)] * 2,
    *[Round(nodes=150, lambda_=0.92, kept=4, learning_rate=4e-3)] * 3,
]
#: The games of one round: how many, and their options.
GAMES: list[tuple[int, dict[str, Any]]] = [
    (260, {"snakes": 4}),
    (200, {"snakes": 2}),
    (80, {"snakes": 4, "royale": True}),
    (120, {"snakes": 2, "royale": True}),
    (6, {"snakes": 4, "size": 19}),
    (4, {"snakes": 12, "size": 19, "royale": True, "shrink_every": 10}),
    (5, {"snakes": 10, "size": 15, "min_food": 5}),
    (60, {"snakes": 4, "size": 7}),
    (40, {"snakes": 3, "size": 7, "royale": True, "shrink_every": 15}),
    (12, {"snakes": 8, "food_chance": 40}),
    (6, {"snakes": 3, "size": (8, 14), "food_chance": 3}),
    (16, {"snakes": 4, "wrap": True}),
    (16, {"snakes": 4, "wrap": True, "royale": True}),
    (16, {"snakes": 4, "royale": True, "shrink_every": 10, "hazard_damage": 30}),
]
#: A side line leaves its game for this many turns, and this share of its moves is random.
SIDE_TURNS, SIDE_CHANCE, SIDE_NODES = 3, 0.6, 40
EPOCHS, BATCH_SIZE = 3, 2048


class Rows(NamedTuple):
    """Positions, each as one snake sees it."""

    features: np.ndarray
    #: The network that judges it.
    networks: np.ndarray
    #: The snake's chance to win.
    chances: np.ndarray


def joined(parts: Iterable[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def search_all(
    params: Params, boards: Board, tree: Tree, players: np.ndarray, dice: np.ndarray, rows: Rows
) -> None:
    """Fill in each player's row, and set its move: a random one if its die is below 1."""
    state = tree.state[0]
    for row in range(len(players)):
        board, as_seat = pick(boards, players[row, 0]), with_player(params, players[row, 1])
        plant(as_seat, board, tree)
        for place, feature in enumerate(features_of(as_seat, tree, 0, view_of(as_seat, tree, 0))):
            rows.features[row, place] = feature
        rows.networks[row] = network_for(as_seat, tree, 0)
        for resumes in range(2):  # a forced move is searched only if it is asked for again
            state.resumes, state.is_done = resumes, state.is_done and state.nodes > 0
            move = decide(as_seat, board, None, tree, True)
        rows.chances[row] = (1 + math.tanh(state.value / 2)) / 2
        if dice[row] < 1:
            moves = state.moves
            for _ in range(int(dice[row] * size(moves))):
                moves &= moves - 1
            move = lowest(moves)
        board.snakes[as_seat.player].move = move


class Player:
    """Plays all snakes of a batch of games."""

    def __init__(self, batch: Batch, judgement: Judgement, nodes: int, chance: float) -> None:
        self.batch, self.chance = batch, chance
        self.tree = new_tree(batch.game.params, judgement, nodes)
        self.tree.state["budget"], self.tree.state["most_turns"] = nodes, MAX_DEPTH
        self.kernel: Callable | None = None

    def search(self, rng: np.random.Generator) -> tuple[np.ndarray, Rows]:
        """Set the moves. Returns which seats are in play on each board, and their rows."""
        batch = self.batch
        in_play = batch.boards.snakes["alive"] & ~batch.ended()[:, None]
        players = np.ascontiguousarray(np.argwhere(in_play))
        count, boards = len(players), players[:, 0]
        rows = Rows(np.empty((count, FEATURES), "f4"), np.empty(count, "i1"), np.empty(count, "f4"))
        dice = rng.random(count) / self.chance if self.chance else np.ones(count)
        arguments = (batch.game.params, batch.boards, self.tree, players, dice, rows)
        self.kernel = self.kernel or kernel(search_all, *arguments)
        self.kernel(*arguments)
        # Each search assumes the worst, but one snake does win: share out what is missing.
        missing = (1 - np.bincount(boards, rows.chances)[boards]) / np.bincount(boards)[boards]
        rows.chances[:] = (rows.chances + missing).clip(0, 1)
        return in_play, rows


def play(
    count: int, options: dict[str, Any], judgement: Judgement, settings: Round, seed: int
) -> Rows:
    """The positions of some games with their lambda-returns, and those of side lines with the
    values of a short search. Without these, the networks would never see what good play avoids."""
    game = Battle(actions="absolute", max_steps=1500, **options).with_open_seats()
    rng = np.random.default_rng(seed)
    main, side = Batch(game, count, threads=1), Batch(game, count, threads=1)
    for batch in (main, side):
        batch.reset(rng.integers(2**62, size=count).tolist())
    nodes = settings.nodes * 121 // max(game.params.height * game.params.width, 121)
    player = Player(main, judgement, nodes, chance=0)
    explorer = Player(side, judgement, min(nodes, SIDE_NODES), SIDE_CHANCE)
    turns: list[tuple[np.ndarray, Rows]] = []
    side_rows, left = [], main.boards.snakes["alive"].copy()
    while not main.ended().all():
        if len(turns) % SIDE_TURNS == 0:
            for own, played in zip(side.position_arrays(), main.position_arrays(), strict=True):
                own[:] = played
            explorer.search(rng)
        side.step_steered()
        side_rows.append(explorer.search(rng)[1])
        turns.append(player.search(rng))
        main.step_steered()
        alive = main.boards.snakes["alive"]
        left = np.where(alive.any(axis=1, keepdims=True), alive, left)
    returns = left / left.sum(axis=1, keepdims=True)  # those who draw share the win
    for in_play, rows in reversed(turns):
        rows.chances[:] += settings.lambda_ * (returns[in_play] - rows.chances)
        returns[in_play] = rows.chances
    return joined([rows for _, rows in turns] + (side_rows if len(judgement.networks) else []))


class Network(nn.Module):
    """A value network as it is trained: on features that are scaled by those of its first rows."""

    def __init__(self, features: torch.Tensor) -> None:
        super().__init__()
        spread = features.std(dim=0)
        self.mean, self.scale = features.mean(dim=0), torch.where(spread > 1e-4, 1 / spread, 0)
        self.hidden, self.output = nn.Linear(FEATURES, UNITS), nn.Linear(UNITS, 1)

    def scaled(self, features: torch.Tensor) -> torch.Tensor:
        return features.sub_(self.mean).mul_(self.scale)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.output(self.hidden(inputs).relu()).squeeze(1)

    @torch.no_grad()
    def record(self) -> tuple:
        """Its weights as a `NETWORK`, which takes features as they are."""
        weights = self.hidden.weight * self.scale
        hidden = torch.vstack([self.hidden.bias - weights @ self.mean, weights.T])
        return hidden.numpy(), self.output.weight[0].numpy(), self.output.bias.item()


def fit(network: Network, features: torch.Tensor, chances: torch.Tensor, rate: float) -> float:
    """Returns the mean loss."""
    inputs, losses = network.scaled(features), []
    batches = [
        rows for _ in range(EPOCHS) for rows in torch.randperm(len(inputs)).split(BATCH_SIZE)
    ]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    for done, rows in enumerate(batches):
        optimizer.param_groups[0]["lr"] = rate * min(done / 20, 1 - done / len(batches))
        guesses = network(inputs.index_select(0, rows))
        loss = nn.functional.binary_cross_entropy_with_logits(guesses, chances[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def packed(networks: dict[int, Network]) -> np.ndarray:
    return np.array([network.record() for network in networks.values()], NETWORK)


def main() -> None:
    torch.set_num_threads(1)
    CHECKPOINT.parent.mkdir(exist_ok=True)
    done, networks, kept = 0, dict[int, Network](), list[Rows]()
    if CHECKPOINT.exists():
        done, networks, kept = pickle.loads(CHECKPOINT.read_bytes())
    for number, settings in enumerate(ROUNDS[done:], done):
        began, judgement = perf_counter(), learnt(packed(networks)) if networks else FLOOD
        with ThreadPoolExecutor(usable_cores()) as pool:
            jobs = [
                pool.submit(play, *games, judgement, settings, number * len(GAMES) + place)
                for place, games in enumerate(GAMES)
            ]
        kept = [*kept, joined(job.result() for job in jobs)][-settings.kept :]
        rows, losses = joined(kept), []
        torch.manual_seed(number)
        for kind in range(NETWORKS):
            features, _, chances = (
                torch.from_numpy(field[rows.networks == kind]) for field in rows
            )
            if kind not in networks:
                networks[kind] = Network(features)
            losses.append(round(fit(networks[kind], features, chances, settings.learning_rate), 3))
        CHECKPOINT.write_bytes(pickle.dumps((number + 1, networks, kept)))
        positions, seconds = len(kept[-1].chances), perf_counter() - began
        print(
            f"round {number + 1}: {positions:,} positions, {seconds:.0f} s, {losses=}", flush=True
        )
    np.save(WEIGHTS, packed(networks))
    CHECKPOINT.unlink()  # or the next training would have nothing left to do


if __name__ == "__main__":
    main()
