import threading
import time

import pytest

from sedtool.execution.jobs import run_jobs
from sedtool.execution.threads import map_blocks


@pytest.mark.parametrize("count", [0, 1, 7, 3000])
def test_results_come_in_order_and_each_is_reported_once(count):
    reported = []
    results = run_jobs(str, range(count), jobs=3, on_result=lambda *pair: reported.append(pair))
    assert results == [str(number) for number in range(count)]
    assert sorted(reported) == list(enumerate(results))


def test_an_error_does_not_wait_for_a_long_recording():
    started, blocks = threading.Event(), []

    def job(fails):
        if fails:
            started.wait()
            raise KeyError
        for block in map_blocks(time.sleep, [0.001] * 50_000):
            started.set()
            blocks.append(block)

    with pytest.raises(KeyError):
        run_jobs(job, [False, True], jobs=2)
    assert 0 < len(blocks) < 50_000


def test_ctrl_c_does_not_wait_for_a_worker_that_is_stuck():
    started, release, released = threading.Event(), threading.Event(), []

    def job(stuck):
        if stuck:
            started.set()
            released.append(release.wait(30))
        started.wait()

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_jobs(job, [True, False], jobs=2, on_result=interrupt)
    assert released == []
    release.set()
