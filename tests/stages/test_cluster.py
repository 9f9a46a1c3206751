"""Long runs: on a real Dask cluster on loopback, and locally, with processes killed midway."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from distributed import Client

import sedtool
from sedtool.io.store.model import read_model
from tests.stages.test_extract import content
from tests.stages.test_predict import activity
from tests.support import run
from tests.tones import FEATURE, QUICK_MLP, write_corpus


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def pieces():
    return [path for path in Path().glob(".*.work/pieces/*") if not path.suffix]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("archive"), recordings=150, seconds=6, rate=16000)


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    # As a worker's nanny does. More threads would round a product's last digit differently.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")

    def dask(*arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local]
        processes.append(subprocess.Popen(command, cwd="/", stderr=subprocess.DEVNULL))

    processes, file = [], tmp_path / "scheduler.json"
    try:
        dask("scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            dask("worker", address, "--nthreads", "1", "--no-nanny", "--memory-limit", "0")
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_although_a_worker_dies(cluster, archive, tones):
    address, worker = cluster
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(
            sedtool.extract, archive, **FEATURE, scheduler=address, output="f.h5"
        )
        wait_for(lambda: len(pieces()) >= 10 or running.done())
        assert not running.done()
        worker.kill()
        assert content(running.result()) == content(sedtool.extract(archive, **FEATURE))

    model = sedtool.train(tones.features, **QUICK_MLP, scheduler=address, output="m.h5")
    for there, here in zip(read_model(model).members, read_model(tones.model).members, strict=True):
        np.testing.assert_allclose(there.weights[0][()], here.weights[0][()], atol=1e-4)
    for source in tones.features, tones.corpus:
        there = sedtool.predict([source, model], scheduler=address, output="p.h5")
        np.testing.assert_equal(activity(there), activity(sedtool.predict([source, model])))


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_predict_resumes_with_the_same_result(archive, tones, signal_number):
    arguments = ["predict", archive, "--model", tones.model, "--jobs", "1", "-o", "p.h5"]
    command = [sys.executable, "-m", "sedtool", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_for(lambda: len(pieces()) >= 10 or process.poll() is not None)
        os.kill(process.pid, signal_number)
        printed, messages = process.communicate()
    assert (printed, b"Traceback" in messages, Path("p.h5").exists()) == (b"", False, False)
    finished = len(pieces())
    assert f"resuming: {finished} of 150" in run(*arguments).stderr
    np.testing.assert_equal(
        activity("p.h5"), activity(sedtool.predict(archive, models=tones.model))
    )
