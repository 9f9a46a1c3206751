"""The main speed figures as Markdown tables, each beside its baseline in one run of a few minutes.

    python -m tests.benchmarks.headline [PART]... [--encoder MODEL.tflite FOLDER] [--earlier FOLDER]

The parts are peers, alone and earlier. The first run also writes 3 GB of inputs and installs the
peers, which `--prepare` does alone.
"""

import argparse
import compileall
import json
import math
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from tests.benchmarks import commands, encoders, labels, pipeline, scoring, scoring_data
from tests.benchmarks.archive_data import Archive
from tests.benchmarks.harness import SEDTOOL, WORK, measure, print_table
from tests.benchmarks.pipeline import OUT, cell, compared, minutes, to_events, to_probabilities
from tests.support import ROOT

FOLDER = WORK / "headline"
ENCODER_MINUTES = 10
PER_SECOND_OF_AUDIO = """
import sys, time, numpy, sedtool
model, samples = sedtool.load(sys.argv[1]), numpy.random.default_rng(0).normal(0, 0.01, 44100)
model.events(samples, 44100)
started = time.perf_counter()
for _ in range(100):
    model.events(samples, 44100)
print((time.perf_counter() - started) * 10)
"""


class Inputs:
    """All that is timed, written on first use. A `scale` below 1 shrinks it, for a quick trial."""

    def __init__(self, scale):
        def scaled(size):
            return math.ceil(size * scale)

        self.scale, self.clips = scale, scaled(100_000)
        self.yard = pipeline.audio(scaled(pipeline.FILES))
        self.short = Archive(scaled(10_000), 2)
        self.long = replace(commands.LENGTH, seconds=2 * scaled(18_000))
        self.short_folder, self.long_folder = self.short.written(), self.long.written()
        self.table = labels.clip_table(self.clips)
        self.score_tables = scoring_data.score_tables(self.clips)
        scoring_data.score_tables(self.clips // 10)
        scoring_data.event_tables(self.clips, 4, 10)
        self.peer_python = scoring.peer_python()


class Version:
    """A version of sedtool, with models that it has trained itself."""

    def __init__(self, name, program):
        self.program, self.folder = program, FOLDER / name
        self.tones = commands.model_for(commands.FILES, program, self.folder)

    def run(self, *words, repeat=1):
        return measure([*self.program, *words], repeat=repeat)


def beside_peers(inputs, encoder):
    yield from pipeline.predict(len(inputs.yard))
    yield from pipeline.extract(len(inputs.yard))
    yield from pipeline.multi(math.ceil(len(inputs.yard) / 4))
    for metric, clips, job in (
        ("event", inputs.clips, "`segment` and `event` scores of {:,} clips; sed_eval"),
        ("psds1", inputs.clips // 10, "`psds1` of {:,} score tables; sed_scores_eval"),
    ):
        runs = scoring.both_sides(metric, clips, inputs.peer_python, repeat=1)
        yield compared(job.format(clips), *runs)
    ours, theirs = labels.both_sides(inputs.table)
    yield compared(f"reading a table of {int(ours.stdout):,} events; pandas", ours, theirs)
    if encoder:
        model, folder = encoder
        audio = encoders.joined_audio(folder, 60 * ENCODER_MINUTES * inputs.scale)
        runs = encoders.both_sides(model, audio, threads=2)
        yield compared(f"an encoder's own classes, {minutes([audio])}; a plain loop", *runs)


def large_jobs(inputs, version):
    """Each job's title and measurement."""
    short, long, model = inputs.short_folder, inputs.long_folder, ["--model", version.tones]
    files, hours = f"{inputs.short.files:,} files of 2 s", f"{inputs.long.seconds / 3600:.3g} h"
    yield f"`extract`, {files}", version.run("extract", short, *OUT)
    yield f"`predict`, {files}", version.run("predict", short, *model, *OUT)
    yield f"`predict`, one file of {hours}", version.run("predict", long, *model, *OUT)
    psds = ["--reference", long / "labels.tsv", "--metric=psds1"]
    yield "`psds1` of that file", version.run("evaluate", OUT[-1], *psds)

    features = version.tones.with_name(version.tones.name.replace("model", "features"))
    brief = ["--fold=none", "--set=epochs=1", "--set=steps=2", "--force"]
    training = version.run("train", features, *brief, "-o", FOLDER / "model.h5", repeat=2)
    yield "`train`, two steps: its fixed cost", training

    few = version.folder / "few.h5"
    clips = Archive(10, 2).written()
    version.run("predict", clips, *model, "--force", "-o", few)
    for words in (
        ["--help"],
        ["info", version.tones],
        ["detect", few],
        ["evaluate", few, "--reference", clips / "labels.tsv"],
    ):
        repeat = math.ceil(10 * inputs.scale)
        yield f"start-up: `{words[0]}`", version.run(*words, repeat=repeat)


def one_file_added(inputs):
    """`predict` on 30 recordings and then on 31, with the same output."""
    archive, model = FOLDER / "growing", pipeline.default_model()
    shutil.rmtree(archive, ignore_errors=True)
    archive.mkdir(parents=True)
    count, output = math.ceil(30 * inputs.scale), FOLDER / "growing.h5"
    predict = [*SEDTOOL, "predict", archive, "--model", model, "-o", output]
    for number in range(count + 1):
        if number == count:
            first = measure([*predict, "--force"])
        (archive / f"{number}.wav").symlink_to(inputs.yard[number % len(inputs.yard)].absolute())
    again = measure(predict)
    share = f"{again.seconds / first.seconds:.0%} of the first run"
    return f"`predict` again, with one file of 3 min added to {count}", f"{cell(again)}; {share}"


def alone(inputs, measured):
    yield from ((job, cell(run)) for job, run in measured.items())
    folder = inputs.score_tables
    options = ["--durations", folder / "durations.tsv", "--metric=psds1"]
    run = scoring.evaluate(folder / "scores", folder / "reference.tsv", *options, repeat=1)
    assert json.loads(run.stdout)["psds1"]["psds"] > 0
    yield f"`psds1` of {inputs.clips:,} score tables", cell(run)
    yield one_file_added(inputs)
    run = measure([sys.executable, "-c", PER_SECOND_OF_AUDIO, pipeline.default_model()])
    yield "`sedtool.load(MODEL).events` on 1 s of audio", f"{float(run.stdout):.1f} ms"


def beside_earlier(inputs, measured, earlier):
    program, paths = earlier.program, inputs.yard
    for job, command, model in (
        ("default model, audio to events", to_events, pipeline.default_model),
        ("CRNN, audio to probabilities", to_probabilities, pipeline.crnn_model),
    ):
        theirs = model(program, earlier.folder / f"{model.__name__}.h5")
        both = command(model(), paths), command(theirs, paths, program)
        yield compared(f"{job}, {minutes(paths)}", *(measure(each, repeat=2) for each in both))
    for job, theirs in large_jobs(inputs, earlier):
        yield compared(job, measured[job], theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["peers", "alone", "earlier"])
    parser.add_argument("--encoder", nargs=2, type=Path, help="BirdNET, and a folder of WAV files")
    parser.add_argument("--earlier", type=Path, help="a checkout of another version to compare")
    parser.add_argument("--scale", type=float, default=1, help="shrink the inputs by this factor")
    parser.add_argument("--prepare", action="store_true", help="only write the inputs")
    given = parser.parse_args()
    compileall.compile_dir(ROOT / "sedtool", quiet=1)  # As in an installed package.
    inputs = Inputs(given.scale)
    if given.prepare:
        return
    if "peers" in given.parts:
        rows = beside_peers(inputs, given.encoder)
        print_table(["Job", "sedtool", "Baseline", "Ratio"], rows)
    with_earlier = given.earlier and "earlier" in given.parts
    if "alone" in given.parts or with_earlier:
        measured = dict(large_jobs(inputs, Version("now", SEDTOOL)))
    if "alone" in given.parts:
        print_table(["Job", "sedtool"], alone(inputs, measured))
    if with_earlier:
        # -P keeps the working folder, and so this version, off the path.
        program = ["env", f"PYTHONPATH={given.earlier}", sys.executable, "-P", "-m", "sedtool"]
        rows = beside_earlier(inputs, measured, Version("earlier", program))
        print_table(["Job", "sedtool", "The earlier version", "Ratio"], rows)


if __name__ == "__main__":
    main()
