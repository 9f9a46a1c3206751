"""The 2019 system at full size, beside plain Keras window by window, on an excerpt of `office`.

python -m tests.benchmarks.hierarchical [--seconds 2]

The networks take one training step. That leaves the time as it is, and the equality as hard to
meet, since the last layers are then scaled up until the probabilities span their range.
"""

import argparse
import shlex
import shutil
import sys
from dataclasses import replace

import numpy as np
import soundfile

import sedtool
from sedtool.io.store.model import read_model, write_model
from sedtool.io.store.probabilities import ProbabilitiesFile
from tests.benchmarks.harness import SEDTOOL, WORK, corpus, measure, print_table

FOLDER = WORK / "hierarchical"
COARSE_STEP = 0.06
LAST_GAIN = 20
# Lines of the recipe, and how many members each stands for. Extra overlap changes only training.
MEMBERS = {1: 6, 7: 6, 13: 1, 14: 1, 15: 1}


def excerpts(name, seconds, count=2):
    """The starts of the first recordings. Two keep two cores busy."""
    paths = []
    for source in sorted(corpus("office").glob("mic_dev/*.wav"))[:count]:
        samples, rate = soundfile.read(source, round(seconds * 48000), dtype="int16")
        paths.append(FOLDER / name / source.name)
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(paths[-1], samples, rate)
    return paths


def models():
    """The files of the twelve short networks and of the whole system, made on first use."""
    short, whole = FOLDER / "short.h5", FOLDER / "whole.h5"
    if whole.exists():
        return short, whole
    audio = excerpts("training", 60, 4)
    for path in audio:
        shutil.copy(corpus("office") / "metadata_dev" / f"{path.stem}.csv", path.parent)
    features = sedtool.extract(audio, feature="waveform", output=FOLDER / "waveform.h5")
    settings = {"epochs": 1, "batch": 1, "share": 1e-6, "validate": "none"}
    members = []
    for line, copies in MEMBERS.items():
        options = {"fold": "none", "member": line, "output": FOLDER / f"member-{line}.h5"}
        model = read_model(
            sedtool.train(features, recipe="hierarchical", settings=settings, **options)
        )
        (member,) = model.members
        if member.info.role == "short":
            *others, kernel, bias = member.weights
            member = replace(member, weights=[*others, kernel[()] * LAST_GAIN, bias])
        members += [member] * copies
    write_model(short, replace(model, members=members[:12], digest="short"))
    write_model(whole, replace(model, members=members, digest="whole"))
    return short, whole


def pipe(model, audio, *options):
    """From audio to events, as one measurement."""
    scores = FOLDER / "scores.h5"
    predict = [*SEDTOOL, "predict", model, *audio, "--force", "-o", scores, *options]
    detect = [*SEDTOOL, "detect", scores]
    command = " && ".join(shlex.join(map(str, words)) for words in (predict, detect))
    return measure(["sh", "-c", command]), ProbabilitiesFile(scores)


def rows(seconds):
    (short, whole), audio, blink = models(), excerpts("audio", seconds), excerpts("blink", 0.02, 1)
    module = "tests.benchmarks.hierarchical_baseline"
    keras = measure([sys.executable, "-m", module, whole, FOLDER / "keras.npz", *audio])
    keras_short, keras_whole = map(float, keras.stdout.split())
    start_up = {model: pipe(model, blink)[0].seconds for model in (short, whole)}
    jobs = [
        ("twelve short networks", short, keras_short, []),
        ("located events, directions every 20 ms", whole, keras_whole, []),
        (
            f"located events, directions every {COARSE_STEP * 1000:g} ms",
            whole,
            keras_whole,
            ["--direction-step", COARSE_STEP],
        ),
    ]
    for name, model, theirs, options in jobs:
        ours, file = pipe(model, audio, *options)
        (key,) = (key for key in file.info.tracks if key.role == "short")
        found = np.concatenate([file.track(each, key)[:] for each in file.info.recordings])
        expected = np.load(FOLDER / "keras.npz")["short"]
        assert np.ptp(expected) > 0.5
        work = ours.seconds - start_up[model]
        yield (
            name,
            *(f"{figure:.1f}" for figure in (theirs, work)),
            f"{theirs / work:.1f}x",
            f"{start_up[model]:.1f}",
            f"{ours.megabytes:.0f}",
            f"{np.abs(found - expected).max():.0e}",
        )
    rest = keras.seconds - keras_whole
    print(f"\nKeras starts up in {rest:.1f} s, and takes {keras.megabytes:.0f} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=2, help="of each of the two recordings")
    header = ["Job", "Keras, s", "sedtool, s", "Ratio", "Start-up, s", "MB", "Largest difference"]
    print_table(header, rows(parser.parse_args().seconds))
