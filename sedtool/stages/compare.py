"""The difference between two systems on the same recordings."""

import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.paths import Paths
from sedtool.evaluation.study import Study, recordings_of
from sedtool.evaluation.summary import Runs, combine, intervals, without_nan
from sedtool.metrics.tally import Scores
from sedtool.reporting.tables import saver

log = logging.getLogger(__name__)


def compare(
    a: Paths,
    b: Paths,
    *,
    metrics: str | Iterable[str] | None = None,
    bootstrap: int = 1000,
    seed: int = 0,
    output: str | Path | None = None,
    format: str | None = None,
    **options: Any,
) -> dict[str, Scores]:
    """For each metric: `a`, `b`, their `difference` b - a, and the `interval` of that.

    Each resample draws the same recordings for both systems. The rest is as for `evaluate`.
    """
    save = saver(format, output)
    study = Study.load([a, b], metrics, options, output)
    first, second = (set(recordings_of(trials)) for trials in study.systems)
    recordings = sorted(first & second)
    if not recordings:
        raise InputError("every recording was seen by one of the models; compare on new recordings")
    if first != second:
        log.info("leaving out %d recordings that one of the models has seen", len(first ^ second))

    results, everything = {}, np.ones(len(recordings))
    for metric in study.metrics:
        one, other = study.count(metric, recordings)
        sides = one.mean(everything), other.mean(everything)
        drawn = partial(_difference, one, other)
        result = {
            "a": sides[0],
            "b": sides[1],
            "difference": combine(sides, lambda pair: pair[1] - pair[0]),
            "interval": intervals(drawn, sides[0], recordings, resamples=bootstrap, seed=seed),
            "resamples": bootstrap,
        }
        results[metric] = without_nan(result | study.conditions(metric, recordings))
    save(results)
    return results


def _difference(one: Runs, other: Runs, weights: np.ndarray) -> np.ndarray:
    return other.figures(weights) - one.figures(weights)
