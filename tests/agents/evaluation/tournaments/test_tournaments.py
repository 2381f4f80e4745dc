import csv
import json
import re
import shutil
from pathlib import Path

import gymnasium as gym
import pytest

import snake_agents
from snake_agents.evaluation.tournaments.records import GAMES, Log, read_plan, write_plan
from snake_agents.evaluation.tournaments.stored_games import stored_game
from snake_agents.evaluation.versions import version_of_options
from snake_agents.sources.parse import parse_agent
from snake_agents.support.trust import NeedsTrust, trusting
from snake_agents.viewer.seating import seat_sides
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import game_type
from snake_env.support.checks import BadInput
from tests.helpers import AGENTS, ARENA, DATA, PURSUIT, short

SMALL = {"snakes": 2, "max_steps": 60, "food": 100}
SETTINGS = " ".join(f"--set {key}={it}" for key, it in SMALL.items())
WANDERS = "import random\ndef act(board):\n    return random.randrange(3)\n"
BROKEN = {
    "syntax.py": ("def act(board)", "error"),
    "raises.py": ("def act(board):\n    return 1 / 0", "error"),
    "illegal.py": ("def act(board):\n    return 'jump'", "illegal"),
    "hangs.py": ("def act(board):\n    while True: pass", "timeout"),
    "exits.py": ("import os\ndef act(board):\n    os._exit(1)", "error"),
    "damaged.npz": ("no net", "error"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("wanders.py").write_text(WANDERS)


def play(*agents, seeds=2, out="results", **options):
    return snake_agents.tournament(
        agents, ARENA, seeds, out=out, resume=bool(out), **SMALL | options
    )


@pytest.mark.parametrize(
    "game", [it for it in AGENTS if issubclass(game_type(it), MultiplayerGame)]
)
def test_every_game_has_tournaments_that_can_be_replayed(game):
    entrants = ["random", "wanders.py"]
    result = snake_agents.tournament(entrants, game, 2, out="results", **short(game))
    assert [it.causes for it in result.agents] == [{}, {}] and len(result.games) >= 4
    stored = stored_game("results", 3)
    replay = seat_sides(stored.sides, stored.seed, stored.options).replay
    replay.reset(stored.episode)
    replay.rollout.run()
    assert [source.name for source, _ in stored.sides] == list(result.games[3].agents)
    assert replay.batch.standings()[0].tolist() == result.games[3].standings


def test_broken_files_are_rows_and_stop_nobody(snake):
    for name, (text, _) in BROKEN.items():
        Path(name).write_text(text)
    Path("=late.py").write_text(
        "def act(board):\n    print(1)\n    assert board.steps < 5\n    return 0"
    )
    line = f"tournament arena {' '.join(BROKEN)} =late.py random hunter {SETTINGS} --seeds 3"
    line += " --move-timeout 0.25 --out results"
    data = json.loads(snake(f"{line} --json --csv games.csv"))
    rows = {it["agent"]: it for it in data["agents"]}
    assert list(rows)[:3] == ["hunter", "random", "=late.py"]
    assert rows["=late.py"]["causes"] == {"error": 12} and rows["=late.py"]["failure"]["step"] == 5
    assert {it: list(rows[it]["causes"]) for it in BROKEN} == {
        name: [cause] for name, (_, cause) in BROKEN.items()
    }
    with Path("games.csv").open() as file:
        seats = list(csv.DictReader(file))
    assert len(seats) == 2 * data["games"] == 36
    assert {(it["agent"], it["place"]) for it in seats if it["cause"]} == {("'=late.py", "2")}
    text = snake(f"{line} --resume")
    assert "Played 0 of 18" in text and "ZeroDivisionError" in text and "all: timeout" in text
    assert Path(data["plot"]).read_bytes().startswith(b"\x89PNG")


def test_only_what_is_missing_or_has_changed_is_played():
    Path("alice.py").write_text("from helper import act")
    Path("helper.py").write_text(WANDERS)
    first = play("alice.py", "random")
    assert (first.played, play("random", "alice.py").played) == (4, 0)
    entrants = ("alice.py", "random", "hunter")
    assert play(*entrants).played == 8
    for name in ("helper.py", "alice.py"):
        Path(name).write_text(Path(name).read_text() + "\n")
        with pytest.raises(BadInput, match=r"alice\.py has changed"):
            stored_game("results", 0)
        assert play(*entrants).played == 8
    grown = play(*entrants, seeds=3)
    assert grown.played == 6
    assert grown.agents == play(*entrants, seeds=3, out=None).agents
    assert play(*entrants, food=99).played == play(*entrants, seed=1).played == 12


def test_a_replay_does_not_take_a_label_for_the_built_in_agent_of_that_name():
    entrants = {"hunter": "random:seed=1", "other": "random"}
    snake_agents.tournament(entrants, ARENA, 1, out="results", **SMALL)
    assert [source.name for source, _ in stored_game("results", 0).sides] == [*entrants.values()]


def test_a_replay_refuses_a_search_whose_policy_has_changed():
    play("hunter", "random", seeds=1)
    Path("net.npz").write_bytes(b"as it played")
    plan, search = read_plan(Path("results")), parse_agent("mcts:policy=net.npz", ARENA)
    plan.sources["hunter"], plan.versions["hunter"] = search.location, search.digest({})
    write_plan(Path("results"), plan)
    assert stored_game("results", 0).sides[0][0].name == search.name
    Path("net.npz").write_bytes(b"trained on")
    with pytest.raises(BadInput, match="hunter has changed"):
        stored_game("results", 0)


def test_a_net_that_has_trained_on_plays_again():
    env = gym.make(ARENA, **SMALL)
    for seed, played in [(0, 4), (None, 0), (1, 4)]:
        if seed is not None:
            snake_agents.make("neural", env, seed=seed, trained=False).save("net.npz")
        assert play("net.npz", "random").played == played


def test_functions_play_under_their_names():
    def circling(move):
        return lambda board: move

    for move, played in [(1, 4), (1, 0), (2, 4)]:
        agents = {"circles": circling(move), "hunter": "hunter"}
        result = snake_agents.tournament(agents, ARENA, 2, out="results", resume=True, **SMALL)
        assert (result.agents[1].agent, result.played) == ("circles", played)


def test_a_function_among_the_options_is_part_of_the_board():
    def version(speed):
        return version_of_options(PURSUIT, {"behaviours": {"calm": lambda *_: speed}})

    assert version(1) == version(1) != version(2)


def test_an_interrupted_tournament_goes_on_where_it_was():
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        play("hunter", "random", progress=interrupt)
    log = Path("results/games.jsonl")
    log.write_bytes(log.read_bytes()[:-20])
    result = play("hunter", "random")
    assert (result.played, play("hunter", "random").played) == (3, 0)
    assert result.games == play("hunter", "random", out=None).games


def test_the_results_do_not_depend_on_the_workers():
    alone, shared = (play("wanders.py", "random", out=None, workers=it) for it in (1, 2))
    assert alone.games == shared.games


def test_a_stored_tournament_still_opens_and_runs_no_code_unasked():
    shutil.copytree(DATA / "tournament-format-1", "old")
    assert [game.agents for game in Log(Path("old", GAMES)).results.values()] == [
        ("hunter", "wanders.py"),
        ("wanders.py", "hunter"),
    ]
    with pytest.raises(NeedsTrust, match=r"wanders\.py"):
        stored_game("old", 1)
    with trusting():
        assert [source.name for source, _ in stored_game("old", 1).sides] == [
            "wanders.py",
            "hunter",
        ]
    Path("old/tournament.json").write_text('{"format": 3}')
    with pytest.raises(BadInput, match="has format 3"):
        read_plan(Path("old"))


def test_a_tournament_of_format_1_is_replayed_while_its_agents_data_is_the_same():
    shutil.copytree(DATA / "tournament-format-1-with-data", ".", dirs_exist_ok=True)
    with trusting():
        assert [source.name for source, _ in stored_game(".", 0).sides] == ["alice.py", "random"]
        Path("w.txt").write_text("2")
        with pytest.raises(BadInput, match=r"alice\.py has changed"):
            stored_game(".", 0)
    assert play("alice.py", "random", out=".").played == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("grid astar safe", "needs several players.*snake eval"),
        ("arena hunter hunter", "two different agents"),
        ("arena hunter huntr", "huntr is no "),
        ("arena hunter nobody.py", "no file nobody.py"),
        ("arena hunter random:sed=1", "sed"),
        ("arena hunter random --seeds 0", "seeds"),
        ("arena hunter random --set opponents=astar", "all the seats"),
        ("arena hunter random --plot table.txt", r"\.png"),
    ],
)
def test_a_mistake_gets_one_line(snake, line, message):
    assert re.match(f"snake: .*{message}", snake(f"tournament {line}"))
