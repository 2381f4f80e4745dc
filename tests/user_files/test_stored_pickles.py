import pickle
import sys

import pytest

from snake_agents import evaluate
from snake_env.user_files.stored_pickles import load_pickle
from tests.helpers import ARENA, DATA


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the sample's pickles need Python 3.11")
def test_a_run_plays_its_pickled_opponents_as_it_did_before_our_modules_moved():
    """They are a function that uses our public names, and three built-in agents with options."""
    report = evaluate(DATA / "run-format-2-with-pickles", ARENA, 3, trust=True)
    assert (report.returns.tolist(), report.scores.tolist()) == ([-1, 0, -1], [0, 1, 0])


def test_a_moved_public_name_is_found_and_a_users_missing_module_is_not_hidden():
    from snake_agents.fuzzy import membership

    assert load_pickle(b"csnake_env.engine.fuzzy\nmembership\n.") is membership
    with pytest.raises(ModuleNotFoundError, match="my_helper"):
        load_pickle(b"cmy_helper\nmembership\n.")
    assert load_pickle(pickle.dumps([membership])) == [membership]
