"""The default recipes' accuracy and training time, and what each ingredient gives.

    python -m tests.benchmarks.models [yard] [street] [office] [finch] [ablation] [speed]

All of it takes about an hour on one core. Training is given one core, and its time is CPU time.
"""

import json
import sys

import pandas as pd

from tests.benchmarks import street
from tests.benchmarks.harness import SEDTOOL, WORK, corpus, measure, print_table
from tests.support import SHARED

FINCH = SHARED / "data" / "bengalese_finch"
SHORT = ["--fold", 1, "--set", "steps=100"]
WITHOUT = {
    "nothing": [],
    "Muon (Adam instead)": ["optimiser=adam"],
    "the background": ["background=false"],
    "mixing": ["mix=0"],
    "the other augmentation": ["stretch=0", "shift=0", "contrast=0", "equaliser=0", "gain=0"],
    "the long maxima": ["pools=[]"],
    "drawing by class": ["balance=0"],
}


def stage(command, name, *arguments):
    """Run a command that writes `name`.h5, and give its path and CPU seconds."""
    path = WORK / f"models-{name}.h5"
    return path, measure([*SEDTOOL, command, *arguments, "-o", path, "--force"]).cpu_seconds


def features(name):
    if name == "street" and not (WORK / name / "evaluation_setup").exists():
        street.render(WORK / name)
    return stage("extract", name, corpus(name))[0]


def trained(name, training, testing, *options):
    """The probabilities, and the CPU seconds of training."""
    model, seconds = stage("train", f"{name}-model", training, "--jobs", 1, *options)
    return stage("predict", f"{name}-scores", testing, model)[0], seconds


def scored(scores, metric, *options):
    command = [*SEDTOOL, "evaluate", scores, "--json", "--metric", metric, *options]
    return json.loads(measure(command).stdout)[metric]


def figures(result, *names):
    """Each with its 95% interval."""
    values, bounds = (own.get("micro", own) for own in (result, result["interval"]))
    return ", ".join("{} {:.3f} ({:.3f} to {:.3f})".format(n, values[n], *bounds[n]) for n in names)


def folds(name):
    located, path = name == "office", features(name)
    scores, seconds = trained(name, path, path)
    names = ["error_rate", "f_measure", *["doa_error", "frame_recall", "seld_score"] * located]
    for label, options in ("all folds", []), ("fold 1", ["--fold", 1]):
        result = scored(scores, "seld" if located else "segment", "--bootstrap", 1000, *options)
        yield f"{name}, {label}", figures(result, *names), f"{seconds / 4:.0f}"


def finch():
    labels = pd.read_csv(FINCH / "train.tsv", sep="\t")
    first = sorted(set(labels.filename))[:10]
    labels[labels.filename.isin(first)].to_csv(WORK / "finch10.tsv", sep="\t", index=False)
    testing, _ = stage("extract", "finch-test", FINCH / "test", "--labels", FINCH / "test.tsv")
    for name, inputs in (
        (
            "finch10",
            [*(FINCH / "train" / file for file in first), "--labels", WORK / "finch10.tsv"],
        ),
        ("finch", [FINCH / "train", "--labels", FINCH / "train.tsv"]),
    ):
        training, _ = stage("extract", name, *inputs)
        scores, seconds = trained(name, training, testing, "--fold", "none")
        result = scored(scores, "event", "--collar", 0.01, "--bootstrap", 1000)
        yield name, figures(result, "f_measure"), f"{seconds:.0f}"


def ablation():
    paths = [features("yard"), features("street")]
    for ingredient, settings in WITHOUT.items():
        options = [*SHORT, *(part for setting in settings for part in ("--set", setting))]
        runs = [trained(f"short-{path.stem}", path, path, *options) for path in paths]
        seconds = f"{runs[0][1]:.0f}"
        yield ingredient, *(_segment(scores) for scores, _ in runs), seconds
        if not settings:
            plain = (_segment(scores, "--min-score", 0) for scores, _ in runs)
            yield "the lowest score", *plain, seconds


def _segment(scores, *options):
    return "{error_rate:.2f} / {f_measure:.2f}".format(
        **scored(scores, "segment", *options)["micro"]
    )


def speed():
    """From all of yard's audio to probabilities. One epoch will do, since only the time counts."""
    audio = corpus("yard") / "audio"
    for recipe, feature in ("crnn", "bin-mbe"), ("detector", "logmel"):
        path, _ = stage("extract", feature, corpus("yard"), "--feature", feature)
        brief = ["--fold", 1, "--set", "epochs=1", *["--set", "steps=1"] * (recipe == "detector")]
        model, _ = stage("train", f"speed-{recipe}", path, "--recipe", recipe, *brief)
        command = [*SEDTOOL, "predict", audio, "--model", model, "-o", WORK / "speed.h5", "--force"]
        run = measure(command, repeat=2)
        yield recipe, f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.megabytes:.0f}"


def main(parts):
    WORK.mkdir(parents=True, exist_ok=True)
    for part in parts or ("yard", "street", "office", "finch", "ablation", "speed"):
        if part == "ablation":
            print_table(["Without", "yard, ER / F", "street, ER / F", "CPU s"], ablation())
        elif part == "speed":
            print_table(["Recipe", "Seconds", "CPU s", "MB"], speed())
        else:
            rows = finch() if part == "finch" else folds(part)
            print_table(["Corpus", "Figures", "CPU s a fold"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
