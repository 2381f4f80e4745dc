"""Text from a command line or a stranger's file is understood, or refused with a cause."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snake_agents.evaluation.config import config_for
from snake_agents.sources.parse import parse_agent
from snake_agents.support.options import parse_settings
from snake_env.engine.registry import make_game
from snake_env.grid.level import load_levels
from snake_env.support.checks import BadInput
from tests.helpers import DATA

ANY_TEXT = st.text("[](){},:='\" a1.x-\n#H>*", max_size=20)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("size=" + "[" * 3000 + "]" * 3000, "20 brackets deep"),
        ("size=" + "-" * 100_000 + "1", "whole number"),
        ("size=1x" + "9" * 5000, "whole number"),
        ("rewards.food=1" + "0" * 400, "finite"),
        ("level=~no-such-user/a.txt", "no file"),
        ("level=a\0", "no file"),
        ("size=0x" + "f" * 5000, "whole number"),
        ("size=" + "1, " * 20_000, "one side"),
        ("level=" + "a" * 100_000, "no file"),
        ("obs=" + "a b\n" * 20_000, "must be one of"),
        ("a" * 100_000 + "=1", "no option"),
        ("obs=~no-such-user/a.py:look", "no file"),
    ],
    ids=range(12),
)
def test_a_wild_setting_is_refused(setting, words):
    with pytest.raises(BadInput, match=words) as refusal:
        make_game("grid", **parse_settings([setting]))
    assert len(str(refusal.value)) < 1000


def share_accepted(read, texts):
    """The share of the strategy's `texts` that `read` takes. It may only refuse with `BadInput`."""
    accepted = []

    @settings(max_examples=200)
    @given(texts)
    def attempt(text):
        try:
            read(text)
        except BadInput:
            accepted.append(False)
        else:
            accepted.append(True)

    attempt()
    return sum(accepted) / len(accepted)


def test_any_setting_is_read_or_refused():
    def read(text):
        assert list(parse_settings([f"a={text}"])) == ["a"]

    assert share_accepted(read, ANY_TEXT) > 0.5


def test_any_level_is_read_or_refused():
    def read(text):
        (level,) = load_levels(f"{text}\n", wrap=False)
        assert len({len(row) for row in level.rows}) == 1

    # Text at random is hardly ever a level, so these are a level with a slip in it.
    good = "#....\n.>H.*\n..#.."
    slips = st.builds(
        lambda place, letter: good[:place] + letter + good[place + 1 :],
        st.integers(0, len(good)),
        st.sampled_from([*".#*Hh^>v< x\n", ""]),
    )
    assert 0.2 < share_accepted(read, slips) < 0.9
    assert share_accepted(read, ANY_TEXT) < 0.5


@pytest.mark.parametrize("depth", [100, 900, 100_000])
def test_a_record_that_nests_deeply_is_refused(tmp_path, depth):
    shutil.copy(DATA / "run-format-2" / "run.json", tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    record["options"]["size"] = "HERE"
    text = json.dumps(record).replace('"HERE"', "[" * depth + "]" * depth)
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(BadInput, match=r"run\.json is not"):
        config_for(record["env_id"], [parse_agent(tmp_path, record["env_id"])], {})
