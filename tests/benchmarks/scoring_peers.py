"""The reference packages as whole processes: `python scoring_peers.py NAME ESTIMATE REFERENCE ...`.

This runs in their own environment, and prints one figure for the benchmark to check ours against.
"""

import csv
import sys
from collections import defaultdict


def by_recording(path):
    """Grouping once spares sed_eval the filter over all events that its examples run per file."""
    events = defaultdict(list)
    with open(path, newline="") as file:  # noqa: PTH123
        for row in csv.DictReader(file, delimiter="\t"):
            own = events[row["filename"]]
            if row["onset"]:
                own.append(row | {"onset": float(row["onset"]), "offset": float(row["offset"])})
    return events


def sed_eval_f(estimate, reference):
    from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics

    found, true = by_recording(estimate), by_recording(reference)
    classes = sorted({event["event_label"] for events in true.values() for event in events})
    scorers = SegmentBasedMetrics(classes), EventBasedMetrics(classes)
    for name, events in true.items():
        for scorer in scorers:
            scorer.evaluate(events, found[name])
    return [scorer.results()["overall"]["f_measure"]["f_measure"] for scorer in scorers][-1]


def psds(scores, reference, durations, **scenario):
    from sed_scores_eval.intersection_based import psds

    return psds(scores, reference, durations, alpha_st=1.0, **scenario)[0]


def psds1(*paths):
    return psds(*paths, dtc_threshold=0.7, gtc_threshold=0.7)


def psds2(*paths):
    return psds(*paths, dtc_threshold=0.1, gtc_threshold=0.1, cttc_threshold=0.3, alpha_ct=0.5)


if __name__ == "__main__":
    print({"event": sed_eval_f, "psds1": psds1, "psds2": psds2}[sys.argv[1]](*sys.argv[2:]))
