import numpy as np
import pytest

from snake_agents import ClauseQueue

CLAUSES = [(lambda x: x < 2, 1), (lambda x: x > 0, lambda x: -x)]


def test_only_the_front_clause_is_looked_at():
    queue = ClauseQueue(CLAUSES)
    assert [queue.tick(x) for x in (1, 2, 1, 0, 1)] == [1, None, -1, None, 1]


def test_first_moves_on_to_a_clause_that_holds():
    queue = ClauseQueue(CLAUSES)
    assert [queue.first(x) for x in (1, 2, 1, 0, 1)] == [1, -2, -1, 1, 1]
    assert ClauseQueue([(lambda x: False, 1)]).first(0, idle="rest") == "rest"


def test_each_entry_of_a_batch_has_its_own_queue():
    queue = ClauseQueue(CLAUSES)
    assert queue.tick(np.array([1, 2, 3]), idle=0).tolist() == [1, 0, 0]
    queue.reset(np.array([False, False, True]))
    assert queue.tick(np.array([1, 1, 1]), idle=0).tolist() == [1, -1, 1]


@pytest.mark.parametrize("clauses", [[], [(True, 1)], [len]])
def test_bad_clauses_are_refused(clauses):
    with pytest.raises((ValueError, TypeError), match="clause"):
        ClauseQueue(clauses)


def test_a_clause_behind_the_front_is_not_called():
    assert ClauseQueue([(lambda x: True, 1), (lambda x: 1 / x, 2)]).first(0) == 1
