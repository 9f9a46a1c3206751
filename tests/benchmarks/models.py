"""The default models' accuracy, with 95% intervals over recordings, and their training time.

    python -m tests.benchmarks.models [CORPUS...] [--encoder FILE]

Every corpus is trained with no option but its labels. All of it takes about a quarter of an hour on
two cores. `--encoder` adds a pretrained encoder's embeddings.
"""

import argparse
import json

from tests.benchmarks.harness import SEDTOOL, WORK, corpus, measure, print_table

# Corpora with a training and a test part, and the collar in seconds at which events are matched.
COLLARS = {"nips4b": 0.2, "sprsound": 0.2, "ssvd": 0.05, "amvoc": 0.02, "finch": 0.01}
# Corpora with folds, and their options for `extract`.
FOLDED = {"tut2017": ["--feature", "array", "--hop", "1024/44100"], "yard": [], "office": []}
HEADER = ["Corpus", "Segment F", "Segment error rate", "Event F", "Training, s"]


def stage(command, name, *arguments):
    """Run a command that writes `name`.h5, and give its path and seconds."""
    path = WORK / f"models-{name}.h5"
    return path, measure([*SEDTOOL, command, *arguments, "-o", path, "--force"]).seconds


def evaluated(probabilities, *options):
    command = [*SEDTOOL, "evaluate", probabilities, "--json", "--bootstrap", 1000, *options]
    return json.loads(measure(command).stdout)


def with_interval(result, name, digits=3):
    value, (low, high) = (each.get("micro", each)[name] for each in (result, result["interval"]))
    return f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def cells(scores):
    figures = ("segment", "f_measure"), ("segment", "error_rate"), ("event", "f_measure")
    return [with_interval(scores[metric], name) for metric, name in figures]


def trained_and_tested(title, training, test, reference, collar):
    """A table row for a model that `extract` is given the arguments `training` for."""
    name = "".join(letter if letter.isalnum() else "-" for letter in title)
    features, _ = stage("extract", f"{name}-features", *training)
    model, seconds = stage("train", f"{name}-model", features, "--fold", "none")
    probabilities, _ = stage("predict", f"{name}-probabilities", *test, "--model", model)
    scores = evaluated(probabilities, "--reference", reference, "--collar", collar)
    return title, *cells(scores), round(seconds)


def on_test_part(name, encoder):
    folder = corpus(name)
    training = [folder / "train", "--labels", folder / "train.tsv"]
    if encoder:
        training += ["--encoder", encoder]
    title = f"{name} with encoder" if encoder else name
    return trained_and_tested(
        title, training, [folder / "test"], folder / "test.tsv", COLLARS[name]
    )


def over_folds(name):
    """A table row for all folds, each scored by the member that never saw it."""
    features, _ = stage("extract", f"{name}-features", corpus(name), *FOLDED[name])
    model, seconds = stage("train", f"{name}-model", features)
    scores = evaluated(stage("predict", f"{name}-probabilities", features, model)[0])
    if seld := scores.get("seld"):
        name += f": SELD score {with_interval(seld, 'seld_score')}"
        name += f", DOA error {with_interval(seld, 'doa_error', 1)} degrees"
    return name, *cells(scores), f"{seconds:.0f} for all folds"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=[*COLLARS, *FOLDED])
    parser.add_argument("--encoder")
    given = parser.parse_args()
    rows = (
        over_folds(name) if name in FOLDED else on_test_part(name, given.encoder)
        for name in given.corpora
    )
    print_table(HEADER, rows)


if __name__ == "__main__":
    main()
