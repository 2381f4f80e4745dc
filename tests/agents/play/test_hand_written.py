"""An agent that is written once, for one board, plays the same in every place."""

import copy
import pickle
import random
from pathlib import Path
from textwrap import dedent

import gymnasium as gym
import numpy as np
import pytest

from snake_agents import duel, evaluate, match, record
from snake_agents.sources.parse import parse_agent
from snake_agents.viewer.seating import seat_agents
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import find_id, game_type, make_game
from snake_env.user_files.references import load_reference
from tests.helpers import AGENTS, ARENA, GRID, ROOT, started

#: It uses both generators and its own memory, so any slip in seeding or in renewing it shows.
WANDERER = """
import random
import numpy as np

class Wanderer:
    def __init__(self):
        self.calls = random.randrange(3)

    def act(self, board):
        self.calls += 1
        return (self.calls // 7 + (random.random() < 0.2) + int(np.random.normal() > 1)) % 3
"""
PREDICTOR = """
import numpy as np

class Careful:
    def __init__(self, env):
        self.env, self.size = env.unwrapped, env.unwrapped.board.size

    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        assert observation.shape == self.env.observation_space.shape
        assert episode_start[0] == (state is None)
        return np.random.choice(np.flatnonzero(self.env.action_masks())), (state or 0) + 1
"""
EXAMPLES = ROOT / "examples" / "agents"
FOR_SEVERAL = [name for name in AGENTS if issubclass(game_type(name), MultiplayerGame)]


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def write(name, code):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(dedent(code))
    return name


def short(game):
    return {"max_steps": 60} if "max_steps" in make_game(game).options() else {}


def results(report):
    return [it.tolist() for it in (report.scores, report.steps, report.returns, report.causes)]


def played_out(replay, episode):
    replay.reset(episode)
    replay.rollout.run()
    return replay.batch.episodes[["steps", "total_reward"]][0].item()


def replay_of_episodes(agent, game, seed, options):
    return seat_agents([agent], game, seed, options, as_evaluated=True).replay


def replay_of_games(agents, game, seed, options):
    return seat_agents(agents, game, seed, options).replay


@pytest.mark.parametrize("code", [WANDERER, PREDICTOR], ids=["act", "predict"])
@pytest.mark.parametrize("game", AGENTS)
def test_an_episode_is_the_same_guarded_or_not_and_in_a_replay(game, code):
    file, options = write("mine.py", code), short(game)
    report = evaluate(file, game, 4, 3, **options)
    assert results(evaluate(file, game, 4, 3, move_timeout=20, **options)) == results(report)
    for agent in (file, parse_agent(file, game, 20)):
        replay = replay_of_episodes(agent, game, 3, options)
        for episode in (2, 0, 2):
            assert played_out(replay, episode) == (report.steps[episode], report.returns[episode])
        replay.close()


@pytest.mark.parametrize("game", AGENTS)
def test_a_built_in_agents_episode_is_the_same_in_a_replay(game):
    event = next(iter(make_game(game).options()["rewards"]))
    options = short(game) | {"rewards": {event: 3}}
    for agent in ("random", "neural"):
        report = evaluate(agent, game, 3, **options)
        replay = replay_of_episodes(agent, game, 0, options)
        for episode in (2, 1):
            assert played_out(replay, episode) == (report.steps[episode], report.returns[episode])


@pytest.mark.parametrize(
    ("game", "code"),
    [
        pytest.param(game, code, id=f"{game}-{style}")
        for place, game in enumerate(sorted(FOR_SEVERAL))
        for style, code in (("act", WANDERER), ("predict", PREDICTOR))
        # Only in the colony do a seat's players come and go, so the other games take turns.
        if game == "colony" or (style == "act") == (place == 0)
    ],
)
def test_seats_give_the_same_games_to_a_file_its_class_and_its_guard(game, code):
    file, options = write("mine.py", code), short(game) | game_type(game).duel_options
    exec(code, written := {})
    kind = written.get("Wanderer") or written["Careful"]
    agents = (file, kind, parse_agent(file, game, 20))
    duels = [duel(it, "random", game, 2, **options).shares.tolist() for it in agents]
    assert duels == [duels[0]] * 3
    ends = []
    for agent in agents:
        env = gym.make(find_id(game), opponents=agent, **options)
        env.reset(seed=1)
        for _ in range(20):
            env.unwrapped.batch.step_steered()
        ends.append(env.unwrapped.get_state())
    assert ends == [ends[0]] * 3

    seats = make_game(game, **options).seats
    agents = [parse_agent(file, game, 20), *["random"] * (seats - 1)]
    result = match(agents, game, seats + 1, **options)
    replay = replay_of_games(agents, game, 0, options)
    played_out(replay, seats)
    standings = replay.batch.standings()[0]
    assert standings.tolist() == result.scores[seats].tolist()


def test_the_quick_deal_is_that_of_the_reports_seed():
    starts = []

    class Noter:
        def __init__(self, board):
            starts.append(str(board))

        def act(self, board):
            return random.randrange(3)

    report = evaluate(Noter, GRID, 30, 9, walls=9, food=3)
    seeds = report.seeds.tolist()
    assert starts == [started(seed=seed, walls=9, food=3).render() for seed in seeds]


def test_every_way_to_name_an_agent(monkeypatch):
    code = """
        OPTIONS = {"actions": "absolute"}

        def act(board):
            return "UP" if board.food[0][0] < board.head[0] else 2

        class Stateful:
            def act(self, board):
                return act(board)

        class Plain:
            def predict(self, observation):
                return act(self.board), None

            def __init__(self, env):
                self.board = env.unwrapped.board

        instance = Stateful()
    """
    write("pupils/alice.py", code), write("pupils/__init__.py", "")
    Path("bom.py").write_bytes(b"\xef\xbb\xbf" + dedent(code).replace("\n", "\r\n").encode())
    monkeypatch.syspath_prepend(".")
    module = __import__("pupils.alice").alice
    names = ["bom.py", Path("bom.py"), "bom.py:Stateful", "bom.py:instance", "pupils.alice:Plain"]
    objects = [module, module.act, module.Stateful, module.instance, module.Plain]
    expected = evaluate(lambda b: module.act(b), GRID, 5, actions="absolute")
    for agent in (*names, *objects):
        assert results(evaluate(agent, GRID, 5)) == results(expected), agent
    assert results(evaluate(module.act, GRID, 5, move_timeout=20)) == results(expected)


@pytest.mark.parametrize("move_timeout", [None, 20])
def test_files_of_one_name_keep_their_own_helpers(move_timeout):
    for folder, move in (("a", "left"), ("b", "forward")):
        write(f"{folder}/helper.py", f"MOVE = {move!r}")
        write(f"{folder}/late.py", "def same(it): return it")
        write(
            f"{folder}/agent.py",
            """
            import helper

            def act(board):
                import late
                return late.same(helper.MOVE)
            """,
        )
    reports = [evaluate(f"{it}/agent.py", GRID, 1, move_timeout=move_timeout) for it in "ab"]
    assert [it.causes[0] for it in reports] == ["starved", "wall"]
    result = match(["a/agent.py", "b/agent.py"], ARENA, 2, snakes=2, max_steps=300)
    assert result.counts["wall"][:, 1].all()


@pytest.mark.parametrize("move", [None, "up", 3, -1, 1.0, True, [0], np.nan])
def test_an_illegal_move_is_refused(move):
    with pytest.raises(ValueError, match="is no move; the moves are forward, left, right") as error:
        evaluate(lambda board: move, GRID, 1)
    assert ('"actions": "absolute"' in str(error.value)) == (move == "up")


def test_continuous_moves_are_numbers_or_names():
    options = {"actions": "continuous", "max_steps": 30}
    reports = [evaluate(lambda board, m=it: m, ARENA, 2, **options) for it in ("right", 1, [1.0])]
    assert results(reports[0]) == results(reports[1]) == results(reports[2])
    for move in ([0, 1], np.inf, "0.5"):
        with pytest.raises(ValueError, match="is no move"):
            evaluate(lambda board, m=move: m, ARENA, 1, **options)


def test_in_python_an_error_reaches_the_caller_with_its_place():
    with pytest.raises(ZeroDivisionError) as error:
        evaluate(lambda board: (board.hunger < 2 and "left") or 1 / 0, GRID, 1)
    assert error.value.__notes__ == ["In episode 0, at step 2"]


def test_a_snake_that_is_out_of_the_game_is_not_asked():
    seats = set()

    def act(board):
        seats.add(board.seat)
        assert board.you.alive
        return "forward"

    result = match([act] * 4, ARENA, 1, respawn=False)
    assert seats == {0, 1, 2, 3} and result.counts["wall"].sum() > 1


def test_a_snake_that_waits_for_room_is_not_asked():
    asked = []

    def act(board):
        asked.append([snake.alive for snake in board.snakes])
        assert board.you.alive
        return "forward"

    match([act] * 4, ARENA, 1, size=300, max_steps=200)
    assert len(asked) < 4 * 200 and not np.all(asked)


def test_an_env_is_copied_with_its_opponents_memory():
    env = gym.make(ARENA, opponents=write("mine.py", WANDERER)).unwrapped
    env.reset(seed=0), env.step(0)
    envs = [env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for _ in range(15):
        for it in envs:
            it.step(1)
    assert len({it.get_state() for it in envs}) == 1


COUNTERS = {
    "a number": "calls = 0\ndef count():\n global calls\n calls += 1\n return calls",
    "a generator": "calls = (n for n in range(10**9))\ndef count(): return next(calls)",
    "a late helper": "def count():\n import tally\n tally.calls += 1\n return tally.calls",
}


def counting_agent(memory):
    write("tally.py", "calls = 0")
    return write("mine.py", f"{COUNTERS[memory]}\ndef act(board): return count() ** 2 // 5 % 3")


@pytest.mark.parametrize(
    ("memory", "move_timeout"), [*((memory, 20) for memory in COUNTERS), ("a generator", None)]
)
def test_memory_in_globals_is_replayed_too(memory, move_timeout):
    file = counting_agent(memory)
    report = evaluate(file, GRID, 515, move_timeout=move_timeout)
    replay = replay_of_episodes(parse_agent(file, GRID, move_timeout), GRID, 0, {})
    for episode in (3, 4, 514, 1, 1, 0):
        assert played_out(replay, episode) == (report.steps[episode], report.returns[episode])
    replay.close()
    agents, ends = [parse_agent(file, ARENA, move_timeout), "random"], set()
    replay = replay_of_games(agents, ARENA, 0, {"max_steps": 33, "snakes": 2})
    for _ in range(2):
        played_out(replay, 1)
        ends.add(replay.batch.get_state(0))
    assert len(ends) == 1


def test_memory_that_only_a_later_episode_changes_is_replayed():
    seed = evaluate(lambda board: 0, GRID, 3).seeds[2]
    code = f"""
        turns = False

        def act(board):
            global turns
            turns |= board.hunger == 0 and str(board) == {started(seed=int(seed)).render()!r}
            return "left" if turns else "forward"
    """
    source = parse_agent(write("mine.py", code), GRID, 20)
    report = evaluate(source, GRID, 5)
    assert report.steps[4] != evaluate(lambda board: "forward", GRID, 5).steps[4]
    assert played_out(replay_of_episodes(source, GRID, 0, {}), 4)[0] == report.steps[4]


@pytest.mark.parametrize(
    "file", [EXAMPLES / f"{game}.py" for game in AGENTS], ids=lambda it: it.stem
)
def test_a_starter_beats_random_and_takes_any_seat(file):
    game, options = file.stem, {"max_episode_steps": 1500 if file.stem == "pursuit" else 150}
    scores = [evaluate(it, game, 3, **options).mean_score for it in (file, "random")]
    assert scores[0] > scores[1]
    if game in FOR_SEVERAL:
        assert duel(file, file, game, 1, max_steps=15).share == 0.5


@pytest.mark.parametrize("move_timeout", [None, 20])
def test_a_users_observation_and_reward_reach_the_agent(move_timeout):
    write(
        "pupil/mine.py",
        """
        import gymnasium as gym, snake_env

        @snake_env.observation(gym.spaces.Box(0, 999, (1,)))
        def hunger(board, out):
            out[0] = board.hunger

        @snake_env.reward
        def patient(board, events):
            return 2.0

        class Tired:
            def predict(self, observation):
                return "left" if observation[0] < 2 else "forward", None

        class Equipped(Tired):
            OPTIONS = {"obs": "mine.py:hunger"}
        """,
    )
    mine, guard = load_reference("pupil/mine.py"), {"move_timeout": move_timeout}
    expected = evaluate(lambda board: "left" if board.hunger < 2 else "forward", GRID, 3)
    for agent, options in (
        (mine.Tired, {"obs": mine.hunger, "rewards": mine.patient}),
        ("pupil/mine.py:Equipped", {"rewards": "pupil/mine.py:patient"}),
    ):
        report = evaluate(agent, GRID, 3, **options, **guard)
        assert report.steps.tolist() == expected.steps.tolist() == (report.returns / 2).tolist()
        replay = replay_of_episodes(parse_agent(agent, GRID, move_timeout), GRID, 0, options)
        assert played_out(replay, 1) == (report.steps[1], report.returns[1])


def test_a_class_that_plans_with_copies_of_its_env_can_be_recorded():
    games = []

    class Cautious:
        def __init__(self, env):
            self.env = env.unwrapped
            games.append([])

        def predict(self, observation, state=None, episode_start=None, deterministic=True):
            games[-1].append(str(self.env.board))
            return min(range(3), key=lambda it: copy.deepcopy(self.env).step(it)[2]), None

    evaluate(Cautious, GRID, 1, size=4, patience=6)
    assert record(Cautious, GRID, "a.gif", size=4, patience=6).stat().st_size
    assert games[0] == games[-1] and len(games) > 1


def test_the_traceback_of_a_failed_import_shows_only_the_agents_files(tmp_path):
    (tmp_path / "helper.py").write_text("import no_such_library")
    (tmp_path / "a.py").write_text("import helper")
    failure = evaluate(str(tmp_path / "a.py"), GRID, 1, move_timeout=20).failure
    assert failure.traceback.count("File") == 2 and "helper.py" in failure.traceback
