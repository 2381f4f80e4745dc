import csv
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import snake_agents
import snake_env
from snake_agents import evaluate, match, record
from snake_agents.core import thoughts
from snake_agents.core.keys import Keys
from snake_agents.profiles.registry import profile_of
from snake_agents.viewer import history, window
from snake_agents.viewer.marks import ALARM
from snake_agents.viewer.video import VideoRecorder
from snake_env.engine.registry import GAMES, game_type, make_game
from snake_env.engine.scene import Words
from snake_env.rendering.picture import place_of, usual_size
from tests.agents.viewer.helpers import drag, live, played_out, tap
from tests.helpers import AGENTS

WOBBLY = """
import random, time
import snake_agents

def act(board):
    snake_agents.show_cells(board.food, "red")
    snake_agents.show_label(f"hunger {board.hunger}")
    if board.hunger == 3 and random.random() < 0.7:
        return random.choice([lambda: 1 / 0, lambda: "sideways", lambda: time.sleep(0.3)])()
    return random.choice(["left", "right", "forward"])
"""


def ending_of(show):
    episode = played_out(show).batch.kernel_args.episodes[0]
    return episode["steps"], episode["total_reward"], show.game.causes[episode["cause"]] or "time"


@pytest.mark.parametrize("game", AGENTS)
@pytest.mark.parametrize("opponents", [None, "random"])
def test_an_episode_is_the_one_that_was_scored(game, opponents):
    known = make_game(game).options()
    wanted = {"max_steps": 60, "opponents": opponents, "tanks": 2}
    options = {key: it for key, it in wanted.items() if it and key in known}
    report = evaluate("random", game, 4, 5, **options)
    show = live("random", game, 0, 5, **options)
    for episode in (3, 1):
        show.reset(episode)
        scored = (it[episode] for it in (report.steps, report.returns, report.causes))
        assert ending_of(show) == tuple(scored)


def test_agents_in_all_seats_play_a_matchs_game():
    agents, options = ["random", "hunter", "random"], {"snakes": 3, "max_steps": 150}
    show = played_out(live(agents, "arena", 3, **options))
    assert [it.score for it in show.view.snakes] == list(
        match(agents, "arena", 4, **options).scores[3]
    )
    assert show.shot().names == ["1: random", "2: hunter", "3: random"]


def test_a_guarded_file_fails_again_as_it_did_and_shows_its_thoughts(tmp_path):
    (file := tmp_path / "wobbly.py").write_text(WOBBLY)
    report = evaluate(file, "grid", 14, move_timeout=0.2)
    causes = report.causes.tolist()
    with closing(live(file, "grid", 0, move_timeout=0.2)) as show:
        show.with_thoughts = True
        for cause in ("error", "illegal", "timeout"):
            show.reset(episode := causes.index(cause))
            shot = played_out(show).shot()
            assert shot.event.startswith(f"Failed at step {report.steps[episode]}: {cause}, ")
            assert cause == "timeout" or [it.text for it in shot.notes] == ["hunger 3"]
        show.by_hand = True
        show.step()
        assert show.steps == report.steps[episode] + 1


@pytest.mark.parametrize(
    ("level", "options", "move", "cause", "cell"),
    [
        ("....*\n>H.#.\n.....", {}, "forward", "wall", (1, 3)),
        ("....*\n.v<<<\n.>H..", {}, "left", "self", (1, 2)),
        ("#.>H*", {"wrap": True, "actions": "absolute"}, "left", "wall", (0, 0)),
    ],
)
def test_the_picture_shows_where_and_why_the_snake_died(level, options, move, cause, cell):
    def act(board):
        return move

    show = played_out(live(act, "grid", level=level, **options))
    shot = show.shot()
    assert (shot.names, shot.event) == (["act"], f"Died at step {show.steps}: {cause}")
    place = place_of(shot.scene, usual_size(shot.scene))
    x, y = ((place.left, place.top) + place.scale * np.add(cell[::-1], 0.5)).astype(int)
    assert tuple(shot.picture()[y, x]) == ALARM


def test_every_seats_death_is_noted_where_it_was():
    def act(board):
        return "forward"

    show = live(["hunter", act], "arena", snakes=2, max_steps=400)
    while not (deaths := show.history.shown.deaths):
        show.step()
    (site,) = deaths[0].site
    assert "Player 2 died" in show.shot().event and deaths[0].cause == "wall"
    assert min(*site, *(show.view.size[::-1] - site)) < 2 * show.view.bone_radius


def test_going_back_changes_nothing_until_the_keyboard_moves(stage_for):
    stage = stage_for("grid", "greedy", episode=2, size=6)
    show, report = stage.show, evaluate("greedy", "grid", 3, size=6)
    boards = [(str(show.view), tap(stage, "n"))[0] for _ in range(8)]
    tap(stage, "b", "left", "b")
    assert (show.steps, str(show.view)) == (5, boards[5])
    drag(stage, 0, 1, 0.25)
    assert str(show.view) == boards[2]
    tap(stage, "h", "h", "end")
    while show.history.shown is show.history.latest:
        tap(stage)
    assert show.history.latest.step == report.steps[2] == show.steps + show.game.fps
    assert list(show.history.shown.drawings) == [0]  # for one who now presses T
    tap(stage, "home", "n", "n", "h")
    (row, column), arrow = show.view.head, "up" if show.view.heading % 2 else "left"
    tap(stage, arrow, "n")
    assert show.history.latest.step == 3
    assert show.view.head == ((row - 1, column) if arrow == "up" else (row, column - 1))
    tap(stage, "h", "backspace")
    assert ending_of(show)[0] == report.steps[2]


def test_a_long_past_is_thinned_but_keeps_its_start_and_last_moves(monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 150_000)
    show = played_out(live("zigzag", "grid", size=6))
    end, steps = show.steps, []
    while show.steps:
        show.history.move(-1)
        steps.append(show.steps)
    assert steps[:8] == list(range(end - 1, end - 9, -1)) and len(steps) < 75 < end


def test_worst_records_the_worst_episode(snake):
    snake("watch grid --agent greedy --set size=5 --worst --episodes 9 --seed 4 --record a.gif")
    report = evaluate("greedy", "grid", 9, 4, size=5)
    record("greedy", "grid", "b.gif", 4, episode=int(report.worst), size=5)
    assert report.worst and Path("a.gif").read_bytes() == Path("b.gif").read_bytes()
    with Image.open("a.gif") as gif:
        assert gif.n_frames == report.steps[report.worst] + 1


def test_a_person_takes_any_seat_against_agents(snake, monkeypatch):
    seen = []
    monkeypatch.setattr(
        window.Viewer,
        "frame",
        lambda stage, _: (seen.append(stage.show.shot().names), setattr(stage, "is_open", False)),
    )
    snake("play arena --agent astar --agent human --agent random")
    assert seen == [["1: astar", "2: you", "3: random", "4: fuzzy"]]


def test_thoughts_cost_nothing_unwatched_and_a_slip_changes_no_game():
    def never():
        raise AssertionError
        yield

    snake_agents.show_cells(never()), snake_agents.show_path(never())

    def act(board):
        snake_agents.show_cells({board.head}), snake_agents.show_cells(board.walls, (1, 2, 3))
        snake_agents.show_path(it for it in board.body), snake_agents.show_path([])
        snake_agents.show_label(1, board.head), snake_agents.show_label("", (1e30, -5))
        snake_agents.show_bars({"a": np.nan, "b": -np.inf, 3: 1e9})
        snake_agents.show_cells([1, 2, 3]), snake_agents.show_path([(1, 2)], "no colour")
        return "forward"

    show = live(act, "grid", walls=3)
    show.with_thoughts = True
    shot = show.shot()
    assert [it.text.partition(":")[0] for it in shot.notes] == ["show_cells", "show_path"]
    assert Words("1", (255, 255, 255)) in [words for _, words in shot.scene.labels]
    assert not thoughts.is_watched()
    assert ending_of(show)[0] == evaluate(act, "grid", 1, walls=3).steps[0]


def test_keys_for_any_moves():
    def keys_for(*names, **own):
        return Keys(SimpleNamespace(action_names=names, keys=own))

    def moves(keys, *presses):
        return [(keys.press(it), keys.release(it), keys.move(None, 0))[2] for it in presses]

    assert moves(keys_for("jump", "duck", "left", left="left"), "2", "x", "left") == [
        "duck",
        None,
        "left",
    ]
    assert moves(keys_for("stay", "fire", f="fire"), "f", "1") == ["fire", "stay"]
    assert moves(keys_for(*map(str, range(40))), "3", "7", "0", "1") == [None, "36", None, "0"]


@pytest.mark.parametrize("like", ["grid", "arena"])
def test_a_game_with_no_profile_is_played_watched_and_recorded(like, stage_for, snake, request):
    class Odd(game_type(like)):
        name = f"odd_{like}"

        def __init__(self, **options):
            super().__init__(**options)
            self.action_names = ("tick", "tack", "toe")

    snake_env.register("Odd-v0", Odd, Odd.name)
    request.addfinalizer(lambda: (GAMES.pop("Odd-v0"), gym.registry.pop("Odd-v0")))
    assert list(profile_of(Odd).agents) == ["random", "neural"]
    stage = stage_for(Odd.name, "random", by_hand=True)
    tap(stage, "2", seconds=1), tap(stage, seconds=1)
    assert stage.show.steps == 1 and ("2", "tack") in stage.show.keys.legend()
    snake(f"watch {Odd.name} --agent neural --thoughts --last 2 --record a.gif")
    with Image.open("a.gif") as gif:
        assert gif.n_frames == 3


def test_a_tournaments_game_is_the_one_that_was_played(snake, monkeypatch):
    Path("dice.py").write_text("import random\ndef act(board): return random.randrange(3)")
    snake("tournament arena dice.py hunter random --seeds 2 --set max_steps=120 --out results")
    with Path("results/games.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["game"] == "3"]
    shown = []
    monkeypatch.setattr(VideoRecorder, "film", lambda _, show, last: shown.append(played_out(show)))
    snake("watch arena --tournament results --episode 3 --record a.gif")
    seats = zip(shown[0].shot().names, shown[0].view.snakes, strict=True)
    assert [(name[3:], str(it.score)) for name, it in seats] == [
        (it["agent"], it["score"]) for it in rows
    ]
    assert "not of pursuit" in snake(
        "watch pursuit --tournament results --episode 3 --record a.gif"
    )
