"""What the benchmarks share: whole-process measurements, the corpora, and a Markdown table."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support import ROOT, SHARED

WORK = Path(os.environ.get("BENCH_DIR", ROOT / "build" / "bench"))
SEDTOOL = [sys.executable, "-m", "sedtool"]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    megabytes: float
    stdout: str


def measure(command, *, repeat=1, stdin=None):
    """The quickest of `repeat` runs of a whole process, with its peak memory."""
    # These two pin numpy to old kernels on some machines.
    slowing = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {name: value for name, value in os.environ.items() if name not in slowing}
    WORK.mkdir(parents=True, exist_ok=True)
    runs = []
    for _ in range(repeat):
        with (WORK / "stdout").open("w+") as out, (WORK / "stderr").open("w+") as err:
            started = time.perf_counter()
            child = subprocess.Popen(
                list(map(str, command)), stdin=stdin, stdout=out, stderr=err, env=environment
            )
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - started
            child.returncode = status
        if status:
            raise RuntimeError(f"{command} failed:\n{(WORK / 'stderr').read_text()}")
        cpu, printed = usage.ru_utime + usage.ru_stime, (WORK / "stdout").read_text()
        runs.append(Measurement(seconds, cpu, usage.ru_maxrss / 1024, printed))
    return min(runs, key=lambda run: run.seconds)


def corpus(name):
    """The folder of `yard` or `office`, rendered on first use."""
    folder = WORK / name
    if not folder.exists():
        script = SHARED / "tools" / "make_scenes.py"
        if not script.exists():
            sys.exit(f"put the {name} corpus in {folder}, or set BENCH_DIR to the folder above it")
        subprocess.run([sys.executable, script, name, folder.with_suffix(".draft")], check=True)
        folder.with_suffix(".draft").rename(folder)
    return folder


def print_table(header, rows):
    """Each row is printed as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
