import os
import threading

import numpy  # noqa: F401 (it loads a BLAS)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from samesong import blas, workers
from samesong.compute import Compute
from samesong.errors import InputError, UnavailableError


def report(number, compute):
    if number == "refuse":
        raise InputError("it was refused")
    if number == "die":
        os._exit(1)
    return number**2, os.getpid(), compute.threads


def run(numbers, is_long=True):
    return workers.run(report, ((n, (n,)) for n in numbers), Compute(2), is_long=is_long)


def is_running(process):
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


def test_long_work_is_done_in_order_by_children_that_end_with_it():
    labels, results = zip(*run(range(20)), strict=True)
    squares, processes, threads = zip(*results, strict=True)
    assert (labels, squares) == (tuple(range(20)), tuple(n * n for n in range(20)))
    assert len(set(processes) - {os.getpid()}) == 2 and set(threads) == {1}
    assert not any(map(is_running, processes))


def test_short_work_stays_in_this_process_with_all_its_threads():
    assert list(run([3], is_long=False)) == [(3, (9, os.getpid(), 2))]


def test_endless_work_stops_with_its_consumer():
    before, numbers = set(threading.enumerate()), iter(range(10**9))
    results = run(numbers)
    _, (_, process, _) = next(results)
    results.close()
    assert next(numbers) <= 1 + 2 * workers.LOOKAHEAD
    assert not is_running(process) and set(threading.enumerate()) <= before


@pytest.mark.parametrize(
    ("block", "error", "words"),
    [("refuse", InputError, "was refused"), ("die", UnavailableError, "process died")],
)
def test_a_failure_comes_after_the_results_before_it(block, error, words):
    done = []
    with pytest.raises(error, match=words):
        done.extend(label for label, _ in run([1, 2, block, 4]))
    assert done == [1, 2]


def test_blas_gets_its_threads_back_when_the_last_user_leaves():
    def threads():
        return min(
            found["num_threads"] for found in threadpool_info() if "blas" in found["user_api"]
        )

    with threadpool_limits(2):
        first, second = blas.one_thread(), blas.one_thread()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == 1
        second.__exit__(None, None, None)
        assert threads() == 2


def test_a_block_that_kills_its_child_can_have_a_result_of_its_own():
    blocks = ((number, (number,)) for number in (1, 0, 0, 2, 0, 3))
    results = workers.run(die_on_zero, blocks, Compute(2), is_long=True, if_dead=lambda n: "dead")
    assert [result for _, result in results] == [1, "dead", "dead", 2, "dead", 3]


def die_on_zero(number, compute):
    return number or os._exit(1)
