"""From the tallies of a system's runs to means, spreads, folds and confidence intervals."""

import math
import statistics
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.execution.progress import progress
from sedtool.metrics.tally import Scores, Tally, ratio

CONFIDENCE = 0.95

# From a weight for each recording to all the numbers of a result, in one row.
FlatScores = Callable[[np.ndarray], np.ndarray]


class RunTallies:
    """One metric's tally for each run of a system.

    The methods take how often each of `recordings` counts. `covered` names those of each run.
    """

    def __init__(
        self, tallies: Sequence[Tally], covered: Sequence[Sequence[str]], recordings: Sequence[str]
    ) -> None:
        position = {name: index for index, name in enumerate(recordings)}
        self._tallies = tallies
        self._positions = [np.array([position.get(name, -1) for name in run]) for run in covered]

    def each(self, weights: np.ndarray) -> list[Scores]:
        """The scores of each run."""
        weights = np.append(weights, 0.0)  # For a run's recordings that are not listed.
        pairs = zip(self._tallies, self._positions, strict=True)
        return [tally.scores(weights[positions]) for tally, positions in pairs]

    def mean(self, weights: np.ndarray) -> Scores:
        runs = self.each(weights)
        return reduce_trees(runs, _mean) if runs[1:] else runs[0]

    def mean_and_spread(self, weights: np.ndarray) -> Scores:
        """The mean scores and, if there are several runs, their standard deviations under "std"."""
        runs = self.each(weights)
        if len(runs) == 1:
            return runs[0]
        return reduce_trees(runs, _mean) | {"std": reduce_trees(runs, _spread)}

    def flat_mean(self, weights: np.ndarray) -> np.ndarray:
        """The numbers of `mean` in one row, which is quicker to compute a thousand times."""
        runs = np.array([_numbers(scores, []) for scores in self.each(weights)], np.float64)
        return ratio(np.nansum(runs, axis=0), (~np.isnan(runs)).sum(axis=0))


def reduce_trees(trees: Sequence[Any], reduce: Callable[[list[float]], Any]) -> Any:
    """Nested dictionaries of one shape, reduced number by number. Text comes from the first."""
    if isinstance(trees[0], dict):
        return {key: reduce_trees([tree[key] for tree in trees], reduce) for key in trees[0]}
    return trees[0] if isinstance(trees[0], str) else reduce(list(trees))


def _mean(values: list[float]) -> float:
    """The mean over the runs in which the score is defined."""
    return statistics.fmean(defined) if (defined := _defined(values)) else math.nan


def _spread(values: list[float]) -> float:
    """The sample standard deviation."""
    return statistics.stdev(defined) if len(defined := _defined(values)) > 1 else math.nan


def intervals(
    score: FlatScores,
    like: Scores,
    recordings: Sequence[str],
    *,
    resamples: int,
    seed: int,
) -> Scores:
    """Percentile intervals, from drawing whole recordings with replacement.

    They come in the shape of the result `like`, whose numbers `score` gives for each draw.
    """
    if resamples < 1:
        raise UsageError(f"--bootstrap is {resamples}; an interval needs resamples, such as 1000")
    random, count = np.random.default_rng(seed), len(recordings)
    by_name = np.argsort(recordings)  # So that the order of the files plays no part.
    drawn = []
    with progress("bootstrap", resamples) as advance:
        for _ in range(resamples):
            picks = by_name[random.integers(count, size=count)]
            drawn.append(score(np.bincount(picks, minlength=count)))
            advance()
    columns, tail = iter(np.transpose(drawn)), (1 - CONFIDENCE) / 2

    def interval(_: list[float]) -> list[float]:
        values = next(columns)
        defined = values[~np.isnan(values)]
        if count < 2 or not len(defined):
            return [math.nan, math.nan]
        return np.quantile(defined, [tail, 1 - tail]).tolist()

    return reduce_trees([like], interval)


def _numbers(tree: Scores, found: list[float]) -> list[float]:
    for value in tree.values():
        if isinstance(value, dict):
            _numbers(value, found)
        elif not isinstance(value, str):
            found.append(value)
    return found


def without_nan(tree: Any) -> Any:
    """The result with None in place of NaN, which JSON lacks."""
    if isinstance(tree, dict):
        return {key: without_nan(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [without_nan(value) for value in tree]
    return None if isinstance(tree, float) and math.isnan(tree) else tree


def _defined(values: list[float]) -> list[float]:
    return [value for value in values if not math.isnan(value)]
