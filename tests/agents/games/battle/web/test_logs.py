import itertools
import json
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from snake_agents.games.battle.web.logs import read_log
from snake_agents.viewer.logged_game import LoggedGame
from snake_env.support.checks import BadValue
from tests.agents.games.battle.web.helpers import game_of_greedy, position

REQUESTS = list(game_of_greedy(seed=2, size=7, snakes=3, royale=True, shrink_every=4))
LINES = list(map(json.dumps, [REQUESTS[0]["game"], *REQUESTS, {"isDraw": False}]))


@pytest.fixture
def log(tmp_path):
    (tmp_path / "game.jsonl").write_text("\n".join(LINES) + "\n")
    return tmp_path / "game.jsonl"


def test_each_turn_is_shown_as_it_was_logged_whatever_the_agent_would_play(log):
    with closing(LoggedGame(log, "battle", ["random"])) as show:
        for request in REQUESTS:
            assert (
                show.view.request(0 if not show.view.snakes else show.view.snakes[0].seat)
                == request
            )
            assert show.is_over == (request is REQUESTS[-1])
            show.step()
        assert len(show.history.latest.deaths) == 3 - len(REQUESTS[-1]["board"]["snakes"]) > 1
        show.history.seek(1)
        shot = show.shot()
    assert shot.when == "game.jsonl, turn 1" and shot.names[2] == "3: snake_2"
    assert [it.text[:15] for it in shot.notes] == [f"snake_{it} played " for it in range(3)]


def test_the_agent_that_played_agrees_on_every_move_and_another_does_not(log, snake):
    Path("up.py").write_text('OPTIONS = {"actions": "absolute"}\ndef act(board): return "up"')
    line = "watch battle --replay game.jsonl --agent greedy --agent up.py --agent greedy"
    *turns, first, second, third = snake(f"{line} --differences").splitlines()
    heads = [
        it["head"]["y"]
        for turn in REQUESTS
        for it in turn["board"]["snakes"]
        if it["id"] == "snake_1"
    ]
    ups = sum(new > old for old, new in itertools.pairwise(heads))
    assert second == f"up.py agrees with snake_1 on {ups} of {len(heads) - 1} moves"
    assert all(it.split()[-4] == it.split()[-2] != "0" for it in (first, third))
    assert sum("played" in it for it in turns) == len(heads) - 1 - ups
    assert not snake("watch battle --replay game.jsonl --last 2 --record a.gif")
    with Image.open("a.gif") as film:
        assert film.n_frames == 3


def test_the_keyboard_plays_on_from_a_logged_turn(log):
    with closing(LoggedGame(log, "battle", ["greedy"])) as show:
        for _ in range(6):
            show.step()
        show.history.seek(3)
        show.by_hand = True
        for _ in range(7):  # straight on
            show.step()
        assert show.history.latest.deaths[0].cause != "out" and "played on" in show.shot().when
        show.by_hand = False
        show.reset(0)
        assert sum("agrees" in it for it in show.differences()) == 3
        assert show.steps == len(REQUESTS) - 1


def test_a_draw_and_a_log_that_starts_late_and_was_saved_on_windows(log):
    last = position([(1, 1), (0, 1)], [(3, 1), (4, 1)], turn=40)
    last["board"]["snakes"][0]["name"] = "a\x1b[2J\n"
    nobody = last | {"turn": 41, "board": last["board"] | {"snakes": []}}
    log.write_text(f"{json.dumps(last)}\r\n\r\n{json.dumps(nobody)}", "utf-8-sig")
    with closing(LoggedGame(log, "battle")) as show:
        assert show.shot().names == ["1: a?[2J?", "2: s1"] and not show.shot().notes
        show.step()
        assert show.is_over and show.steps == 41 and len(show.history.latest.deaths) == 2


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([], "has no turn"),
        ([*LINES[:3], LINES[3][:99]], "line 4, is not JSON"),
        (["[" * 100_000], "line 1, is not JSON"),
        (["[]," * 400_000], "line 1, has more than"),
        ([""] * 1_100_000, "more lines"),
        (["7"], "line 1, is no game"),
        (LINES + LINES, f"line {len(LINES) + 1}: .* one game"),
        ([*LINES[:2], *LINES[3:]], "line 3: it should be turn 1"),
        ([LINES[1], LINES[2].replace("snake_1", "new")], "line 2: it has a snake"),
        ([LINES[1], LINES[2].replace('"x": 1', '"x": 99')], "line 2: .* at most 6"),
        ([LINES[1], LINES[2].replace('"height": 7', '"height": 8')], "line 2: .*size"),
    ],
    ids=range(11),
)
def test_a_bad_log_is_refused_with_its_line(log, lines, words):
    log.write_text("\n".join(lines))
    with pytest.raises(BadValue, match=words):
        read_log(log)


def test_the_command_names_mistakes(log, snake):
    assert "has no logs" in snake("watch grid --replay game.jsonl")
    assert "no file" in snake("watch battle --replay lost.jsonl")
    assert "its own game" in snake("watch battle --replay game.jsonl --set size=9")
    assert "needs --replay and --agent" in snake("watch battle --replay game.jsonl --differences")
    assert "3 players" in snake("watch battle --replay game.jsonl --agent greedy --agent random")
