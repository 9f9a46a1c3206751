"""Many recordings, and the default networks' folds, are shared out to processes.

These tests go through the command, since a process that has loaded TensorFlow does not fork.
"""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from sedtool.execution.jobs import MANY_ITEMS
from sedtool.io.store.model import read_model
from tests.stages.test_cluster import pieces, wait_for
from tests.stages.test_extract import content, spoil
from tests.stages.test_train import learned
from tests.support import run
from tests.tones import write_corpus

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("many"), recordings=MANY_ITEMS + 10, seconds=3)


def test_processes_give_the_features_of_one_thread_and_skip_only_the_bad_file(archive):
    spoil(Path(shutil.copytree(archive, "copy")) / "r7.wav")
    for jobs in 1, 2:
        done = run("extract", "copy", "--keep-going", "--jobs", jobs, "-o", f"{jobs}.h5", status=1)
        assert "r7.wav: holds NaN" in done.stderr
    assert len(content("2.h5")) == MANY_ITEMS + 9
    assert list(content("2.h5").items()) == list(content("1.h5").items())


@pytest.mark.parametrize("victim", ["the command", "the terminal's group", "a worker"])
def test_no_worker_outlives_a_kill(archive, victim):
    slowly = ["--feature", "bin-mul-mbe", "--jobs", "2", "-o", "f.h5"]
    command = [sys.executable, "-m", "sedtool", "extract", archive, *slowly]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, text=True, process_group=0) as process:
        wait_for(lambda: pieces() or process.poll() is not None)
        workers = psutil.Process(process.pid).children()
        if victim == "the terminal's group":
            os.killpg(process.pid, signal.SIGINT)
        else:
            os.kill(workers[0].pid if victim == "a worker" else process.pid, signal.SIGKILL)
        # This returns only once every process has let go of the pipes.
        printed, messages = process.communicate(timeout=60)
    assert (len(workers), printed, "Traceback" in messages) == (2, "", False)
    assert ("fewer --jobs" in messages) == (victim == "a worker")
    assert len(pieces()) < MANY_ITEMS


def test_a_fold_learns_the_same_alone_as_beside_another(tones):
    brief = [tones.features, "--set", "epochs=1", "--set", "steps=8", "--jobs", 2]
    run("train", *brief, "-o", "both.h5")
    run("train", *brief, "--fold", 2, "-o", "alone.h5")
    assert learned(read_model("both.h5").members[1]) == learned(read_model("alone.h5").members[0])
