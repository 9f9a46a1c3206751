"""From the tallies of a system's runs to means, spreads, folds and confidence intervals."""

import math
import statistics
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.evaluation.trial import Trial
from sedtool.execution.progress import progress
from sedtool.metrics.tally import Scores, Tally, ratio

CONFIDENCE = 0.95


class Runs:
    """One metric's tallies. Weights are over `recordings`, of which a run may cover only some."""

    def __init__(
        self, trials: Sequence[Trial], tallies: Sequence[Tally], recordings: Sequence[str]
    ) -> None:
        position = {name: index for index, name in enumerate(recordings)}
        self._tallies = tallies
        self._places = [
            np.array([position.get(name, -1) for name in trial.truth.recordings])
            for trial in trials
        ]

    def each(self, weights: np.ndarray) -> list[Scores]:
        weights = np.append(weights, 0.0)  # For a run's recordings that are not listed.
        pairs = zip(self._tallies, self._places, strict=True)
        return [tally.scores(weights[places]) for tally, places in pairs]

    def mean(self, weights: np.ndarray) -> Scores:
        runs = self.each(weights)
        return combine(runs, mean) if runs[1:] else runs[0]

    def figures(self, weights: np.ndarray) -> np.ndarray:
        """The numbers of `mean` in one row, which is quicker to work with a thousand times."""
        runs = np.array([_numbers(scores, []) for scores in self.each(weights)], np.float64)
        return ratio(np.nansum(runs, axis=0), (~np.isnan(runs)).sum(axis=0))


def combine(trees: Sequence[Any], reduce: Callable[[list[float]], Any]) -> Any:
    """Reduce each figure over results of one shape. Text is kept as the first one has it."""
    if isinstance(trees[0], dict):
        return {key: combine([tree[key] for tree in trees], reduce) for key in trees[0]}
    return trees[0] if isinstance(trees[0], str) else reduce(list(trees))


def mean(values: list[float]) -> float:
    """Over the runs in which the figure is defined."""
    return statistics.fmean(defined) if (defined := _defined(values)) else math.nan


def spread(values: list[float]) -> float:
    """The sample standard deviation."""
    return statistics.stdev(defined) if len(defined := _defined(values)) > 1 else math.nan


def intervals(
    figures: Callable[[np.ndarray], np.ndarray],
    like: Scores,
    recordings: Sequence[str],
    *,
    resamples: int,
    seed: int,
) -> Scores:
    """Percentile intervals, from drawing whole recordings with replacement.

    `figures` gives the numbers of a result such as `like`, in its order, for each draw's weights.
    """
    if resamples < 1:
        raise UsageError(f"--bootstrap is {resamples}; an interval needs resamples, such as 1000")
    random, count = np.random.default_rng(seed), len(recordings)
    by_name = np.argsort(recordings)  # So that the order of the files plays no part.
    drawn = []
    with progress("bootstrap", resamples) as advance:
        for _ in range(resamples):
            picks = by_name[random.integers(count, size=count)]
            drawn.append(figures(np.bincount(picks, minlength=count)))
            advance()
    columns, tail = iter(np.transpose(drawn)), (1 - CONFIDENCE) / 2

    def interval(_: list[float]) -> list[float]:
        values = next(columns)
        defined = values[~np.isnan(values)]
        if count < 2 or not len(defined):
            return [math.nan, math.nan]
        return np.quantile(defined, [tail, 1 - tail]).tolist()

    return combine([like], interval)


def _numbers(tree: Scores, found: list[float]) -> list[float]:
    for value in tree.values():
        if isinstance(value, dict):
            _numbers(value, found)
        elif not isinstance(value, str):
            found.append(value)
    return found


def without_nan(tree: Any) -> Any:
    """None in place of NaN, which JSON lacks."""
    if isinstance(tree, dict):
        return {key: without_nan(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [without_nan(value) for value in tree]
    return None if isinstance(tree, float) and math.isnan(tree) else tree


def _defined(values: list[float]) -> list[float]:
    return [value for value in values if not math.isnan(value)]
