import os
import sys
import threading

import pytest

from snake_env.support import threads
from snake_env.support.threads import Pace, run_split, usable_cores


def calls_of(count, parts, pace=None, start=0):
    calls = []
    run_split(lambda *call: calls.append(call), (), range(parts), start + count, start, pace)
    return sorted(calls, key=lambda call: call[1:])


@pytest.mark.parametrize("count", [0, 1, 2, 3, 10, 1001])
@pytest.mark.parametrize("parts", [1, 2, 3, 7])
@pytest.mark.parametrize("head_start", [0, 0.5])
def test_each_board_is_served_once_and_no_scratch_twice(count, parts, head_start):
    pace = Pace()
    pace.head_start = head_start
    calls = calls_of(count, parts, pace, start=5)
    assert [board for _, *span in calls for board in range(*span)] == list(range(5, 5 + count))
    assert sorted(scratch for scratch, *_ in calls) == list(range(parts))


def test_two_boards_go_to_two_threads_at_once():
    meeting, pace, spans = threading.Barrier(2, timeout=60), Pace(), []
    pace.head_start = 0.5
    run_split(lambda _, *span: (meeting.wait(), spans.append(span)), (), "ab", 2, 0, pace)
    assert sorted(spans) == [(0, 1), (1, 2)]


def test_the_caller_does_not_wait_for_threads_that_are_busy():
    everyone = max(usable_cores(), 2)
    are_busy, may_go, served_by = threading.Barrier(everyone + 1, timeout=60), threading.Event(), []

    def block(*_):
        are_busy.wait()
        may_go.wait(60)

    other = threading.Thread(target=run_split, args=(block, (), range(everyone), everyone))
    other.start()
    are_busy.wait()
    run_split(lambda *_: served_by.append(threading.current_thread()), (), "abc", 9)
    may_go.set()
    other.join()
    assert served_by == [threading.current_thread()] * 3


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("failing", "abc")
def test_an_error_is_raised_once_every_part_is_done(error, failing):
    done = []

    def serve(scratch, start, stop):
        done.append(scratch)
        if scratch == failing:
            raise error

    with pytest.raises(error):
        run_split(serve, (), "abc", 9)
    assert sorted(done) == list("abc")


def test_the_number_of_parts_follows_the_work(monkeypatch):
    clock, pace = [0.0], Pace()
    monkeypatch.setattr(threads, "_LEAST_WORK", 1)
    monkeypatch.setattr(threads, "perf_counter", lambda: clock[0])

    def parts_for(seconds):
        def serve(scratch, start, stop):
            used.add(scratch)
            clock[0] += (scratch == 0) * seconds * (stop - start) / 1000

        for _ in range(40):
            used = set()
            run_split(serve, (), range(8), 1000, 0, pace)
        return len(used)

    assert list(map(parts_for, [100, 3.5, 1.5, 0, 100])) == [8, 3, 1, 1, 8]


@pytest.mark.skipif(sys.platform != "linux", reason="no other system tells a thread its core")
def test_a_thread_leaves_a_core_and_stays_free_to_return():
    allowed = os.sched_getaffinity(0)
    assert threads._pool()._core() in allowed
    for cores in (allowed, {min(allowed)}):
        try:
            os.sched_setaffinity(0, cores)
            threads._leave_core(min(allowed))
            assert os.sched_getaffinity(0) == cores
        finally:
            os.sched_setaffinity(0, allowed)


def test_it_works_where_the_system_names_no_cores(monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 2)
    monkeypatch.setattr(sys, "platform", "win32")
    pool, done = threads._Pool(), threading.Event()
    pool.offer(threads._Part(done.set, ()))
    assert done.wait(60)
    assert pool._core() == -1
