import contextlib
import io
import os
from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from snake_agents import evaluate
from snake_agents.evaluation.ranking import rank
from snake_env.grid import layout, level
from snake_env.grid.level import shipped_levels
from tests.helpers import DATA, FORWARD, GRID, careful_action, started

CLEAN = ".v....\n.>>H.*\n...##."


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "\n",
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.lower(),
        CLEAN.upper(),
        "\n\n" + CLEAN.replace("\n", "\n \n") + "\n\n",
        "    " + CLEAN.replace("\n", "\n\t"),
        CLEAN.replace("\n", " \u00a0\n"),
        "My first level\n\n" + CLEAN,
    ],
)
def test_a_level_as_people_save_it(tmp_path, text):
    path = tmp_path / "level.txt"
    path.write_bytes(text.encode())
    assert [started(source).render() for source in (path, str(path), text)] == [CLEAN] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("...\n.x.", "row 2, column 2: 'x'"),
        ("xxxx\n...", "row 1, column 1: 'x'"),
        ("title\n.....", "row 1, column 1: 't'"),
        ("\n...\n\n. .", r"row 2, column 2 \(line 4\): ' '"),
        ("####  the top wall\n.H*.", "row 1, column 5: ' '"),
        ("....\n..", "row 2, column 3: this row has 2 cells"),
        ("H..\n..H", "row 2, column 3: a second head"),
        ("...\n.>.", "row 2, column 2: .* no head"),
        (">>.\n..H", "row 1, column 2: .* does not lead to the head"),
        (">v.\n^<H", "row 1, column 1: .* does not lead to the head"),
        ("<..\n..H", "row 1, column 1: .* does not lead"),
        (".v.\n>H.", "row 2, column 1: .* same cell"),
        ("v<\n>H", "row 2, column 2: .* fills the board"),
        ("." * 257, "row 1, column 257: a side can be at most 256"),
        ("..\n" * 257, "row 257, column 1"),
        ("##\n##", "no safe first move"),
        (" \n ", "empty"),
        ("\n" * 2**21, "limit"),
        ("nowhere.txt", "nowhere.txt.*No such file"),
        ([], "list of levels"),
        (["....", "..\n.?"], "level 2, row 2, column 2"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_level_names_its_fault(text, message):
    with pytest.raises(ValueError, match=message):
        gym.make(GRID, level=text)


@pytest.mark.parametrize(
    "text",
    [
        "  ##  \n  ##  \n  H*  \n  ##  \n",
        "  ##\n  H*",
        "H*  \n##  ",
        "H  *",
        "H*\n  \n##",
        "    \n#H*#\n#  #",
        " #*#\n#H# ",
        "# # # #\n# H * #\n# # # #",
        "Level no. 1\n\xa0H*\n\xa0##",
    ],
)
def test_spaces_that_may_be_free_cells_are_named(text):
    with pytest.raises(ValueError, match="may be free cells or only layout"):
        gym.make(GRID, level=text)


@pytest.mark.parametrize(
    "text",
    [
        "....\n.H*.\n\n....\n.##.",
        "H..\n...\n\n\nH....\n.....",
        "####\n#..#\n####\n \n####\n#..#\n####",
        "The first\n...\n...\n\nThe second\n...\n...",
        "...\r\r\n...\r\r\n\r\r\n...\r\r\n...",
        "...\n...\n\f...\n...",
    ],
)
def test_two_boards_do_not_merge(text):
    with pytest.raises(ValueError, match="a second board may start here"):
        gym.make(GRID, level=text)


@pytest.mark.parametrize(
    ("text", "board"),
    [
        ("#####\n#H *#\n#   #\n#####", "#####\n#H.*#\n#...#\n#####"),
        ("\n    #H *#\n    #   #\n    ", "#H.*#\n#...#"),
        ("\tH*\n\t**", "H*\n**"),
        ("H.*\n\n...\n...", "H.*\n...\n..."),
        ("..*\n.v.\n\n.H.\n...", "..*\n.v.\n.H.\n..."),
        ("####\n#H*#\n\n#..#\n####", "####\n#H*#\n#..#\n####"),
    ],
)
def test_spaces_and_blank_lines_that_have_one_reading(text, board):
    assert started(text).render() == board


def test_a_stored_level_still_opens():
    path = DATA / "level.txt"
    assert started(path).render() == "#......#\n.v..##..\n.>>H...*\n#......#"


def test_a_file_in_another_encoding_is_named(tmp_path):
    (tmp_path / "wide.txt").write_text(CLEAN, encoding="utf-16")
    with pytest.raises(ValueError, match=r"wide\.txt is not UTF-8"):
        gym.make(GRID, level=tmp_path / "wide.txt")


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("size", [(2, 2), (2, 5), (5, 4)])
def test_any_position_pastes_back(size, wrap):
    env, rng = started(size=size, wrap=wrap, food=2, start_length=2), np.random.default_rng(0)
    pasted = started(wrap=wrap, food=2)
    for _ in range(150):
        if env.step(careful_action(env, rng))[2]:
            env.reset()
        pasted.reset(options={"level": env.render()})
        assert pasted.render() == env.render()
        assert (pasted.board.body, pasted.board.heading) == (env.board.body, env.board.heading)


def test_a_lone_head_faces_right_and_missing_food_is_added():
    board = started("*..\n.H.", food=3).board
    assert (board.heading, board.length, len(board.food)) == (1, 1, 3)
    assert (0, 0) in board.food


def test_food_beyond_the_option_is_not_replaced():
    env = started("H**.\n....")
    env.step(FORWARD)
    assert env.board.food == ((0, 2),)


def test_a_level_overrides_size_and_walls():
    board = started("...\n.#.\n...", size=20, walls=30).board
    assert (board.size, board.walls.sum()) == ((3, 3), 1)


@pytest.mark.parametrize("obs", ["lookahead", "grid", "pixels"])
def test_each_episode_draws_from_a_list(obs):
    env, sizes = started(["H.*", "....\n....\n....\n....\n...."], obs=obs), set()
    for _ in range(20):
        assert env.reset()[0] in env.observation_space
        sizes.add(env.board.size)
    assert sizes == {(1, 3), (5, 4)}


def test_a_level_at_reset_lasts_one_episode_and_may_be_larger():
    env, large = started(size=4, obs="lookahead"), "\n".join(["H" + "*" * 29] + ["." * 30] * 20)
    observation, _ = env.reset(options={"level": large})
    np.testing.assert_array_equal(observation, started(large, obs="lookahead").reset()[0])
    other = started(size=4)
    other.set_state(env.get_state())
    assert other.render() == large
    with pytest.raises(ValueError, match="larger than the 4x4"):
        started(size=4, obs="grid").set_state(env.get_state())
    env.reset(seed=3)
    assert env.render() == started(size=4, seed=3).render()


def test_a_larger_level_on_one_board_leaves_the_others_alone():
    envs = gym.make_vec(GRID, 2, size=4)
    before, _ = envs.reset(seed=0)
    after, _ = envs.reset(options={"level": "." * 40, "reset_mask": np.array([True, False])})
    np.testing.assert_array_equal(before[1], after[1])
    assert [board.size for board in envs.board] == [(1, 40), (4, 4)]


@pytest.mark.parametrize("level", ["..\n.x", "." * 30])
def test_a_refused_level_changes_nothing(level):
    env = started(obs="grid")
    before = env.get_state()
    with pytest.raises(ValueError, match="level"):
        env.reset(seed=5, options={"level": level})
    assert env.get_state() == before


@pytest.mark.parametrize("name", shipped_levels())
def test_shipped_levels_load_by_name(name):
    assert started(name).render() == started(name.upper()).render()


def test_a_shipped_name_wins_over_a_file_and_a_path_is_always_a_path(snake, tmp_path):
    (tmp_path / "maze").write_text(">H*.")
    sizes = [started(level).board.size for level in ("maze", "./maze", Path("maze"))]
    assert sizes[0] != sizes[1] == sizes[2] == (1, 4)
    with pytest.raises(ValueError, match="no file"):
        started(Path("ring"))


@pytest.mark.parametrize(("level", "times"), [("maze", 1), ("./maze", 0), ("ring", 0)])
def test_the_command_says_once_that_it_took_the_shipped_level(snake, tmp_path, level, times):
    (tmp_path / "maze").write_text(">H*.")
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        assert "greedy" in snake(f"eval grid --agent greedy --episodes 2 --set level={level}")
    line = "snake: maze is the shipped level; for the file of that name, write ./maze\n"
    assert errors.getvalue() == line * times


@pytest.fixture
def two_files(tmp_path):
    files = [tmp_path / "first.txt", tmp_path / "second.txt"]
    for file, text in zip(files, (">H..#*\n", ">H..#.*\n"), strict=True):
        file.write_text(text)
    return files


@pytest.mark.parametrize(
    "judge",
    [
        lambda files: evaluate(lambda board: 0, GRID, 2, level=files),
        lambda files: rank(GRID, ["random", lambda board: 0], 2, 0, {"level": files}),
    ],
)
def test_an_evaluation_reads_and_lays_out_each_level_once(monkeypatch, two_files, judge):
    calls = Counter()

    def count(owner, name, is_counted):
        def counted(first, *more, **keywords):
            calls[name] += is_counted(first)
            return function(first, *more, **keywords)

        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, counted)

    level.names_by_text()
    gym.make(GRID, level=[">H*", ">H.*"])  # whatever list an earlier test left is forgotten
    count(Path, "open", two_files.__contains__)
    count(level, "_trace_snake", lambda rows: len(rows) == 1)
    count(layout, "_lay_out", lambda drawn: len(drawn.rows) == 1)
    judge(two_files)
    assert calls == {"open": 2, "_trace_snake": 2, "_lay_out": 2}


def test_an_edit_shows_at_once_even_if_the_size_and_time_of_the_file_stay(two_files):
    def lengths(**options):
        return set(evaluate(lambda board: 0, GRID, 20, level=two_files, **options).steps)

    assert lengths() == {3}
    times = two_files[0].stat()
    two_files[0].write_text(">H#..*\n")
    os.utime(two_files[0], ns=(times.st_atime_ns, times.st_mtime_ns))
    assert lengths() == {1, 3}
    assert lengths(patience=1) == {1}
