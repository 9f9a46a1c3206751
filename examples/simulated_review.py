#!/usr/bin/env python
"""Stand in for `sedtool review` and its user, by looking each answer up in truth.tsv.

REVIEW=examples/simulated_review.py bash examples/survey.sh
"""

import argparse

import sedtool
from sedtool.reviewing.session import ReviewSession
from sedtool.reviewing.store import VerdictFile


def simulate_review(events, truth, output, **options):
    """Say yes where true events of the class cover a tenth of a candidate, and otherwise no."""
    true_events = truth.by_recording()
    session = ReviewSession(events, VerdictFile(output), **options)
    with session.file.batch():
        for each in session.pending():
            covered = sum(
                max(min(true.offset, each.offset) - max(true.onset, each.onset), 0)
                for _, true in true_events.get(each.recording, ())
                if true.label == each.label
            )
            is_right = covered >= (each.offset - each.onset) / 10
            session.judge(each.number, "present" if is_right else "absent")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("command", choices=["review"])
    parser.add_argument("input")
    parser.add_argument("--order", default="best")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--output", "-o", default="verdicts.tsv")
    given = parser.parse_args()
    read = sedtool.detect if given.input.endswith(".h5") else sedtool.read_events
    options = {"order": given.order, "count": given.count, "source": given.input}
    simulate_review(read(given.input), sedtool.read_events("truth.tsv"), given.output, **options)
