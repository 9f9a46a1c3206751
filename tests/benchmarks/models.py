"""The default recipes' accuracy and training time, and what each ingredient gives.

    python -m tests.benchmarks.models [yard] [street] [office] [finch] [ablation] [directions]

All of it takes about an hour on two cores. Times are those of the whole `train` command.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd

from sedtool.execution.threads import cores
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
LOCATOR_WITHOUT = {"nothing": [], "onsets": ["onsets=false"], "calibration": ["calibrate=false"]}


def stage(command, name, *arguments):
    """Run a command that writes `name`.h5, and give its path and seconds."""
    path = WORK / f"models-{name}.h5"
    return path, measure([*SEDTOOL, command, *arguments, "-o", path, "--force"]).seconds


def features(name):
    if name == "street" and not (WORK / name / "evaluation_setup").exists():
        street.render(WORK / name)
    return stage("extract", name, corpus(name))[0]


def trained(name, training, testing, *options):
    """The probabilities, and the seconds of training."""
    model, seconds = stage("train", f"{name}-model", training, *options)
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
    scores, together = trained(name, path, path)
    _, alone = stage("train", "alone", path, "--fold", 1)
    names = ["error_rate", "f_measure", *["doa_error", "frame_recall", "seld_score"] * located]
    for fold, seconds in (None, together), (1, alone), (2, ""), (3, ""), (4, ""):
        options = ["--bootstrap", 1000, *(["--fold", fold] if fold else [])]
        result = scored(scores, "seld" if located else "segment", *options)
        yield f"{name}, fold {fold or 'all'}", figures(result, *names), seconds and round(seconds)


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


def without(ingredients, corpora):
    """For each ingredient, the probabilities for each corpus after a short run on one core."""
    paths = list(map(features, corpora))

    def briefly(number, path):
        settings = [f"--set={setting}" for setting in list(ingredients.values())[number]]
        return trained(f"{number}-{path.stem}", path, path, *SHORT, "--jobs", 1, *settings)[0]

    with ThreadPoolExecutor(cores()) as pool:
        runs = [[pool.submit(briefly, n, path) for path in paths] for n in range(len(ingredients))]
    return {
        name: [run.result() for run in own] for name, own in zip(ingredients, runs, strict=True)
    }


def ablation():
    runs = without(WITHOUT, ["yard", "street"])
    for ingredient, own in runs.items():
        yield ingredient, *map(_segment, own)
    yield "the lowest score", *(_segment(scores, "--min-score", 0) for scores in runs["nothing"])


def directions():
    for ingredient, (scores,) in without(LOCATOR_WITHOUT, ["office"]).items():
        yield ingredient, "{doa_error:.1f} / {seld_score:.3f}".format(**scored(scores, "seld"))


def _segment(scores, *options):
    return "{error_rate:.2f} / {f_measure:.2f}".format(
        **scored(scores, "segment", *options)["micro"]
    )


def main(parts):
    WORK.mkdir(parents=True, exist_ok=True)
    for part in parts or ("yard", "street", "office", "finch", "ablation", "directions"):
        if part == "ablation":
            print_table(["Without", "yard, ER / F", "street, ER / F"], ablation())
        elif part == "directions":
            print_table(["Without", "office, DOA error / SELD score"], directions())
        else:
            print_table(
                ["Corpus", "Figures", "Seconds"], finch() if part == "finch" else folds(part)
            )


if __name__ == "__main__":
    main(sys.argv[1:])
