"""From verdicts on a random sample of detections to the lowest score that gives a precision."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sedtool.io.annotations.verdicts import RandomSample

# A class needs this many verdicts in all, and this many on the detections that it keeps.
MIN_VERDICTS, MIN_KEPT = 20, 5
# A threshold promises nothing if its interval reaches further than this below the target.
WIDEST_MARGIN = 0.3
# How alike the verdicts within one recording are taken to be before any is seen, as a correlation,
# and how many recordings that guess is worth.
USUAL_CORRELATION, WORTH_IN_RECORDINGS = 0.5, 3


@dataclass(frozen=True)
class PrecisionEstimate:
    """What a class's detections from `min_score` up are expected to be like."""

    min_score: float
    precision: float
    low: float  # Nine times in ten, as many other recordings give a precision from `low` to `high`.
    high: float
    verdicts: int  # on the detections that are kept
    recordings: int  # that those verdicts come from
    yes: int  # how many of them are yes
    true_share: float  # the share of the correct detections that is kept

    def supports(self, target: float) -> bool:
        """Whether it reaches the precision, on enough verdicts and recordings to rely on."""
        return self.precision >= target and self.low >= target - WIDEST_MARGIN


def estimate_precision(
    sample: RandomSample, target: float, correlation: float
) -> PrecisionEstimate:
    """The estimate at the lowest score that reaches `target`, or else at the most precise one.

    `sample` holds the verdicts of one class. Unsure counts as wrong.
    """
    from scipy.stats import betabinom

    assert sample.score is not None
    sample = sample.rows(np.argsort(-sample.score, kind="stable"))
    score, weight, correct = np.asarray(sample.score), sample.weight, sample.status == "present"

    # Each array has a value for keeping the detections down to each verdict.
    found, true = weight.cumsum(), (weight * correct).cumsum()
    clustering = correlation * _pair_sums(sample.recording, weight) / found**2
    # Unequal weights, and verdicts that share a recording, are worth fewer independent verdicts.
    worth = 1 / ((weight**2).cumsum() / found**2 + clustering)
    # Half a yes and half a no are added (Jeffreys' prior), so that a few lucky verdicts fall short.
    yes, no = worth * true / found + 0.5, worth * (1 - true / found) + 0.5
    precision = yes / (yes + no)

    ends = np.flatnonzero(np.append(score[1:] < score[:-1], True))  # Equal scores stay together.
    ends = ends[ends + 1 >= min(MIN_KEPT, len(sample))]
    last = ends[precision[ends] >= min(target, precision[ends].max())][-1]
    # The precision of other recordings varies too, as that of `others` independent detections.
    others = max(round(1 / (1 / found[last] + clustering[last])), 1)
    # The threshold lies where the verdicts look best, perhaps because the sample missed the few
    # recordings that hold the false alarms. The low end allows for up to two of those.
    counts, noes = np.arange(others + 1)[:, None], no[last] + np.array([2 * correlation, 0])
    below = betabinom.pmf(counts, others, yes[last], noes).cumsum(axis=0)
    low, high = np.sum(below < [0.05, 0.95], axis=0) / others
    return PrecisionEstimate(
        min_score=float(score[last]),
        precision=float(precision[last]),
        low=float(low),
        high=float(high),
        verdicts=int(last) + 1,
        recordings=len(np.unique(sample.recording[: last + 1])),
        yes=int(correct[: last + 1].sum()),
        true_share=float(true[last] / true[-1]) if true[-1] else 0.0,
    )


def correlation_within_recordings(samples: Iterable[RandomSample]) -> float:
    """How much two verdicts on one class in one recording agree, beyond what their scores explain.

    Each sample holds one class. One alone seldom says enough, so they share the estimate.
    """
    correlations, weights = [USUAL_CORRELATION], [float(WORTH_IN_RECORDINGS)]
    for sample in samples:
        correct = (sample.status == "present").astype(float)
        line = np.column_stack([np.ones(len(sample)), np.asarray(sample.score)])
        residual = correct - line @ np.linalg.lstsq(line, correct)[0]
        recordings = int(np.sum(np.bincount(sample.recording) > 1))
        if recordings > 1 and (variance := np.mean(residual**2)) > 1e-9:
            pairs = _pair_sums(sample.recording, np.ones(len(sample)))[-1]
            seen = _pair_sums(sample.recording, residual)[-1] / pairs / variance
            # The fitted line takes up one recording's share of the differences between them.
            correlations.append(np.clip(seen * recordings / (recordings - 1), -1, 1))
            weights.append(recordings - 1)
    return max(float(np.average(correlations, weights=weights)), 0.0)


def _pair_sums(recording: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Up to each row, the sum of the values' products over all ordered pairs in one recording."""
    order = np.argsort(recording, kind="stable")
    before = values[order].cumsum() - values[order]
    before -= before[recording[order].searchsorted(recording[order])]
    return (2 * values * before[order.argsort()]).cumsum()
