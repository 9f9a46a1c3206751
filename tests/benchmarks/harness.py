"""What the benchmarks share: whole-process measurements, the corpora, and a Markdown table."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass

from tests.benchmarks.corpora.folders import WORK, folder_of

SEDTOOL = [sys.executable, "-m", "sedtool"]
# A small process in between, since a child's peak memory starts from its parent's.
LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = status, time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss
print(*figures, file=open(sys.argv[1], "w"))
"""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    megabytes: float
    stdout: str


def measure(command, *, repeat=1, stdin=None):
    """The quickest of `repeat` runs of a command, with the peak memory of its largest process."""
    # Some machines set these, which pin numpy to old kernels and compile every import afresh.
    slowing = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in slowing}
    WORK.mkdir(parents=True, exist_ok=True)
    runs = (_run(command, stdin, environment) for _ in range(repeat))
    return min(runs, key=lambda run: run.seconds)


def _run(command, stdin, environment):
    with tempfile.NamedTemporaryFile("r") as usage:
        launch = [sys.executable, "-S", "-c", LAUNCHER, usage.name, *map(str, command)]
        done = subprocess.run(launch, stdin=stdin, capture_output=True, text=True, env=environment)
        status, seconds, cpu, kilobytes = map(float, usage.read().split())
    if status:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return Measurement(seconds, cpu, kilobytes / 1024, done.stdout)


def corpus(name):
    """The folder of a corpus: in $BENCH_CORPORA if it is there, else laid out on first use."""
    from tests.benchmarks.corpora.catalogue import CORPORA  # It is slow to import.

    return folder_of(CORPORA[name])


def print_table(header, rows):
    """Each row is printed as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
