"""How often the interval of `tune --precision` holds the precision on other recordings.

    python -m tests.benchmarks.precision PROBABILITIES... [--verdicts 50] [--precision 0.9]

The files must hold references, of recordings that the model has not seen. Each trial splits the
recordings in two at random. One half is sampled as `review --order random` samples it, with the
references for verdicts, and the other half shows what the threshold really gives.
"""

import argparse
from dataclasses import fields

import numpy as np

import sedtool
from sedtool.core.spans import overlaps
from sedtool.io.annotations.verdicts import RandomSample
from sedtool.reviewing.ordering import score_strata, stratified
from sedtool.tuning.precision import (
    MIN_VERDICTS,
    correlation_within_recordings,
    estimate_precision,
)
from tests.benchmarks.harness import print_table


def correct_detections(events, reference):
    """Which detections references of their class cover a tenth of, as the report judges them."""
    reference = reference.reindex(recordings=events.recordings, classes=events.classes)
    event, _, shared = overlaps(events.class_spans(), reference.class_spans())
    return np.bincount(event, shared, len(events)) >= (events.offset - events.onset) / 10


def simulated_sample(events, correct, count, rng):
    """The first `count` verdicts of a random review of one class."""
    strata, drawn = score_strata(events.score), stratified(events.score, rng)[:count]
    rows, sizes = events.rows(drawn), np.bincount(strata)[strata[drawn]]
    return RandomSample(
        **{field.name: getattr(rows, field.name) for field in fields(rows)},
        status=np.where(correct[drawn], "present", "absent"),
        stratum=strata[drawn],
        stratum_size=sizes,
        weight=sizes / np.bincount(strata[drawn])[strata[drawn]],
        sources={},
    )


def trials(events, correct, *, count, target, splits):
    """Yield the estimate and the other half's precision, for each class with enough verdicts."""
    rng = np.random.default_rng(0)
    for _ in range(splits):
        sampled = (rng.permutation(len(events.recordings)) % 2 == 0)[events.recording]
        enough = np.bincount(events.label[sampled]) >= MIN_VERDICTS
        samples = {}
        for label in np.flatnonzero(enough):
            own = sampled & (events.label == label)
            samples[label] = simulated_sample(events.rows(own), correct[own], count, rng)
        correlation = correlation_within_recordings(samples.values())
        for label, sample in samples.items():
            estimate = estimate_precision(sample, target, correlation)
            others = ~sampled & (events.label == label) & (events.score >= estimate.min_score)
            if others.any():
                yield estimate, correct[others].mean()


def row(path, options):
    reference = sedtool.ProbabilitiesFile(path).references
    events = sedtool.detect(path, threshold=options.threshold)
    events = events.reindex(recordings=reference.recordings)
    correct = correct_detections(events, reference)
    settings = {"count": options.verdicts, "target": options.precision, "splits": options.splits}
    results = [
        (e.low, e.high, e.supports(options.precision), true)
        for e, true in trials(events, correct, **settings)
    ]
    low, high, is_set, true = np.reshape(results, (-1, 4)).T
    inside, reached = (low <= true) & (true <= high), is_set > 0

    def mean(values, format):
        return f"{values.mean():{format}}" if len(values) else "-"

    of_all = len(low), mean(inside, ".0%"), mean(true < low, ".0%"), mean(high - low, ".2f")
    of_reached = reached.sum(), mean(inside[reached], ".0%"), mean(true[reached], ".2f")
    return path, len(events.recordings), *of_all, *of_reached


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--verdicts", type=int, default=50, help="for each class")
    parser.add_argument("--precision", type=float, default=0.9)
    parser.add_argument("--threshold", type=float, help="in place of the model's")
    parser.add_argument("--splits", type=int, default=200)
    given = parser.parse_args()
    header = ["Probabilities", "Recordings", "Intervals", "Inside", "Below", "Width"]
    header += ["Thresholds set", "Inside", "Their true precision"]
    print_table(header, (row(path, given) for path in given.paths))
