import os
import pickle
from pathlib import Path
from xml.etree import ElementTree

import pytest

import snake_agents
from snake_agents.storage.runs import read_record
from snake_agents.support.tables import Link, Note, Table, as_html, as_text, decimals_for
from snake_agents.training.run_folder import RunFolder
from snake_env.support.checks import BadValue
from tests.helpers import ROOT

SHORT = {"max_steps": 30}


def cells_of(html):
    rows = ElementTree.fromstring(html).iter("tr")
    return [["".join(cell.itertext()) for cell in row] for row in rows]


@pytest.mark.parametrize(
    ("scores", "decimals"),
    [
        ([119.5, 31.04], 1),
        ([0.5, 0.25], 2),
        ([22.61, 22.64, 3], 2),
        ([0.501, 0.499], 3),
        ([141, 141], 1),
        ([20.1 + 0.2, 20.3], 1),
        ([], 2),
    ],
)
def test_scores_get_the_digits_that_tell_them_apart(scores, decimals):
    assert decimals_for(scores) == decimals


def test_users_text_stays_text():
    name = '<script>alert("x")</script> & [bold] $x$ 学生'
    table = Table(name, [name, "b"], [[name, Link(name, name)]], notes=[name])
    parts = [table, Note(name, name)]
    page = ElementTree.fromstring(as_html(parts))
    assert "".join(page.itertext()).count(name) == as_text(parts).count(name) == 7
    assert page.find(".//a").get("href") == name and page.find(".//script") is None


def test_control_characters_and_undecodable_names_are_spelled_out():
    parts = [Note("a\x1b[2J\udcff")]
    assert as_text(parts) == r"a\x1b[2J\udcff" and r"a\x1b[2J\udcff" in as_html(parts)


def test_a_wide_table_comes_in_blocks_that_repeat_its_key():
    columns = [f"c{number}" for number in range(100)]
    text = as_text([Table("wide", ["key", *columns], [["row", *columns]], columns, key_columns=1)])
    rows = [line.split() for line in text.splitlines() if line.startswith(" row")]
    assert len(rows) > 1 and [cell for row in rows for cell in row[1:]] == columns


@pytest.mark.parametrize(
    "play",
    [
        lambda: snake_agents.evaluate("greedy", "grid", 3),
        lambda: snake_agents.duel("greedy", "random", "colony", 2, **SHORT),
        lambda: snake_agents.match(["greedy", "random"], "colony", 2, colonies=2, **SHORT),
        lambda: snake_agents.tournament(["greedy", "random"], "colony", 2, workers=1, **SHORT),
        lambda: snake_agents.bench(agents=["greedy"], tasks=["walls"], episodes=2, workers=1),
    ],
    ids=["evaluate", "duel", "match", "tournament", "bench"],
)
def test_a_result_prints_the_rows_of_its_page(play, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = play()
    rows = [" ".join(row).split() for row in cells_of(result._repr_html_())]
    lines = [line.split() for line in str(result).splitlines()]
    assert any("greedy" in row for row in rows) and all(row in lines for row in rows)


def test_a_duels_two_rows_mirror_each_other():
    result = snake_agents.duel("random", "greedy", "colony", 3, **SHORT)
    _, first, second = cells_of(result._repr_html_())
    low, high = result.interval
    assert first[2:] == [f"{result.share:.1%}", f"{low:.1%} to {high:.1%}"]
    assert second[2:] == [f"{1 - result.share:.1%}", f"{1 - high:.1%} to {1 - low:.1%}"]


def test_a_sweep_takes_its_goal_as_train_does(tmp_path):
    how = {"seeds": 1, "episodes": 2, "workers": 1, "steps": 600}
    result = snake_agents.sweep("grid", {"size": [6]}, tmp_path, **how)
    run = RunFolder(result.rows[0].runs[0])
    assert read_record(run)["goal"] == {"steps": 600}
    assert cells_of(result._repr_html_())[1][0] == "size=6" and "size=6" in str(result)
    with pytest.raises(BadValue, match="steps or minutes, not both"):
        snake_agents.sweep("grid", {}, tmp_path, minutes=1, **how)
    with pytest.raises(BadValue, match="give it once"):
        snake_agents.sweep("grid", {}, tmp_path, fixed={"steps": 700}, **how)


def test_every_stored_run_shows_and_is_still_a_path():
    paths = [record.parent for record in (ROOT / "tests" / "data").rglob("run.json")]
    assert paths
    for path in paths:
        run = RunFolder(path)
        assert " steps in " in repr(run) and "<table" in run._repr_html_()
        assert isinstance(run, Path) and {run} == {path} == {pickle.loads(pickle.dumps(run))}
        assert f"{run}" == os.fspath(run) == str(path)
        assert repr(run / "run.json") == repr(path / "run.json")
