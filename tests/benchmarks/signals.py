"""How soon commands end after Ctrl-C or SIGTERM at a random moment, and what they leave behind.

    python -m tests.benchmarks.signals [SIGNALS]

Each command is started again and again on one output, so it also has to cope with what the last
run left. The commands run side by side, which keeps the machine busy.
"""

import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import soundfile

from tests.benchmarks.harness import SEDTOOL, WORK, print_table
from tests.support import ROOT
from tests.tones import RATE, scene, write_corpus

FOLDER = WORK / "signals"
MODEL = ROOT / "tests/stored/version1/model.h5"
SMALL_SCENES = ["--scenes", "20", "--duration", "10", "--rate", "8000", "--folds", "1"]
COMMANDS = {
    "predict, threads": ["predict", "../few", "--model", MODEL, "--force", "-o", "out.h5"],
    "extract, processes": ["extract", "../many", "--jobs", "2", "--force", "-o", "out.h5"],
    "synth": ["synth", "../sounds", *SMALL_SCENES, "--force", "-o", "out"],
}
HUNG_SECONDS = 30


def start(arguments, folder):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*SEDTOOL, *arguments], cwd=folder, process_group=0, **pipes)


def wait_for_draft(process, folder, stale):
    while process.poll() is None and not drafts(folder) - stale:
        time.sleep(0.005)


def drafts(folder):
    return {*folder.glob(".*.draft"), *folder.glob("out/.*.draft")}


def interrupt_often(name, count):
    arguments, folder, rng = COMMANDS[name], FOLDER / name, random.Random(name)
    folder.mkdir()
    process, started = start(arguments, folder), time.monotonic()
    wait_for_draft(process, folder, set())
    starting = time.monotonic() - started
    process.communicate()
    working = time.monotonic() - started - starting

    delays, hung, errors = [], 0, 0
    while len(delays) + hung < count:
        stale = drafts(folder)
        process = start(arguments, folder)
        if rng.random() < 0.25:
            time.sleep(rng.uniform(0, starting))
        else:
            wait_for_draft(process, folder, stale)
            time.sleep(rng.uniform(0, working))
        if process.poll() is not None:
            errors += process.returncode != 0
            process.communicate()
            continue
        sent = time.monotonic()
        if rng.random() < 0.5:
            os.killpg(process.pid, signal.SIGINT)  # A terminal signals the whole group.
        else:
            process.terminate()
        try:
            _, messages = process.communicate(timeout=HUNG_SECONDS)  # Workers hold the pipes too.
            delays.append(time.monotonic() - sent)
            errors += b"sedtool: error" in messages
        except subprocess.TimeoutExpired:
            hung += 1
            os.killpg(process.pid, signal.SIGKILL)

    last = start(arguments, folder)
    last.communicate()
    errors += last.returncode != 0
    left = len(list(folder.rglob(".*")))
    return name, count, hung, f"{statistics.median(delays):.2f}", f"{max(delays):.2f}", errors, left


def main(signals=210):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Else most of each run is compiling.
    shutil.rmtree(FOLDER, ignore_errors=True)
    write_corpus(FOLDER / "few", recordings=10, seconds=6)
    write_corpus(FOLDER / "many", recordings=210, seconds=2)
    (FOLDER / "sounds/tone").mkdir(parents=True)
    soundfile.write(FOLDER / "sounds/tone/a.wav", scene(0, seconds=2)[0], RATE)
    header = ["Command", "Signals", "Hung", "Median s", "Longest s", "Errors", "Left after a rerun"]
    with ThreadPoolExecutor(len(COMMANDS)) as pool:
        counts = [int(signals) // len(COMMANDS)] * len(COMMANDS)
        print_table(header, pool.map(interrupt_often, COMMANDS, counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
