"""`sedtool evaluate` beside sed_eval and sed_scores_eval, as whole processes on the same files.

python -m tests.benchmarks.scoring [--clips N] [--peers PYTHON] [PART]...
"""

import argparse
import compileall
import json
import math
import subprocess
from pathlib import Path

from tests.benchmarks import scoring_data
from tests.benchmarks.harness import SEDTOOL, WORK, measure, print_table
from tests.support import ROOT

# The packages fail on current NumPy, pandas and setuptools, so they get their own environment.
PEERS = "numpy==1.26.4 pandas==2.2.3 setuptools<81 sed_eval==0.2.1 sed_scores_eval==0.0.4"
DRIVER = Path(__file__).with_name("scoring_peers.py")


def peer_python():
    python = WORK / "scoring" / "peers" / "bin" / "python"
    if not python.exists():
        subprocess.run(["uv", "venv", "--python", "3.11", python.parent.parent], check=True)
        install = ["uv", "pip", "install", "--compile-bytecode", "--python", python]
        subprocess.run([*install, *PEERS.split()], check=True)
    return python


def evaluate(estimate, reference, *options, repeat):
    command = [*SEDTOOL, "evaluate", estimate, "--reference", reference, "--json", *options]
    return measure(command, repeat=repeat)


def both_sides(metric, clips, python, repeat):
    """Our measurement and, given its `python`, the peer's, which has to give the same score."""
    if metric == "event":
        folder = scoring_data.event_tables(clips, 4, 10)
        paths = folder / "estimate.tsv", folder / "reference.tsv"
        ours = evaluate(*paths, repeat=repeat)
        figure = json.loads(ours.stdout)["event"]["micro"]["f_measure"]
    else:
        folder = scoring_data.score_tables(clips)
        paths = folder / "scores", folder / "reference.tsv", folder / "durations.tsv"
        ours = evaluate(*paths[:2], "--durations", paths[2], "--metric", metric, repeat=repeat)
        figure = json.loads(ours.stdout)[metric]["psds"]
    if python is None:
        return ours, None
    theirs = measure([python, "-W", "ignore", DRIVER, metric, *paths], repeat=repeat)
    if not math.isclose(figure, float(theirs.stdout), abs_tol=1e-9):
        raise AssertionError(f"{metric}: we get {figure}, and the peer gets {theirs.stdout}")
    return ours, theirs


def beside_peer(metric, clips, python, repeat):
    ours, theirs = both_sides(metric, clips, python, repeat)
    name = "segment and event, sed_eval" if metric == "event" else f"{metric}, sed_scores_eval"
    if theirs is None:
        return name, f"{clips:,}", *cost(ours), *["-"] * 5
    ratios = theirs.seconds / ours.seconds, theirs.cpu_seconds / ours.cpu_seconds
    return name, f"{clips:,}", *cost(ours), *cost(theirs), *(f"{ratio:.1f}x" for ratio in ratios)


def alone(repeat):
    for files in 100, 1000:
        folder = scoring_data.dcase2019_files(files)
        paths = folder / "estimate", folder / "reference"
        run = evaluate(*paths, "--metric", "dcase2019", repeat=repeat)
        yield f"dcase2019, {files:,} files of one minute", *cost(run)
    for events in 10_000, 100_000, 1_000_000:
        folder = scoring_data.event_tables(1, events, events)
        paths = folder / "estimate.tsv", folder / "reference.tsv"
        metrics = (f"--metric={name}" for name in ("segment", "event", "intersection"))
        run = evaluate(*paths, *metrics, repeat=repeat)
        yield f"segment, event and intersection, {events:,} events in one recording", *cost(run)


def cost(run):
    return f"{run.seconds:.2f}", f"{run.cpu_seconds:.2f}", f"{run.megabytes:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["event", "psds1", "psds2", "alone"])
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--repeat", type=int, default=1)
    parser.add_argument("--peers", help="a Python that has the reference packages")
    parser.add_argument("--no-peer", action="store_true", help="time our side alone")
    given = parser.parse_args()
    compileall.compile_dir(ROOT / "sedtool", quiet=1)  # As in an installed package.
    if metrics := [part for part in given.parts if part != "alone"]:
        python = None if given.no_peer else given.peers or peer_python()
        costs = [f"{side} {unit}" for side in ("ours", "peer") for unit in ("s", "CPU s", "MB")]
        rows = (beside_peer(metric, given.clips, python, given.repeat) for metric in metrics)
        print_table(["Metric, peer", "clips", *costs, "faster", "less CPU"], rows)
    if "alone" in given.parts:
        print_table(["Job", "s", "CPU s", "MB"], alone(given.repeat))


if __name__ == "__main__":
    main()
