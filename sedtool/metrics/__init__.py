"""Scores of an estimate against a reference.

Conventions: the reference comes first, times are seconds, angles are degrees and ratios run from
0 to 1. A score that is undefined is NaN. Each metric counts once, into a `Tally` that remembers
the recording of every count, and divides only afterwards.
"""
