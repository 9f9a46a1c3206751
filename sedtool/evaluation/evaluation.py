"""Run metrics on trials, and arrange the scores as `evaluate` and `compare` return them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.wording import option_name
from sedtool.evaluation.aggregation import (
    FlatScores,
    RunTallies,
    intervals,
    reduce_trees,
    without_nan,
)
from sedtool.evaluation.catalogue import METRICS, MetricSettings
from sedtool.evaluation.trial import Trial
from sedtool.metrics.tally import Scores

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """Which metrics to run and how. Without any `metrics`, those that suit the trials are run."""

    metrics: Sequence[str]
    settings: MetricSettings
    resamples: int = 0  # for confidence intervals
    seed: int = 0

    def score(self, trials: Sequence[Trial]) -> dict[str, Scores]:
        """The scores of one system by metric. It has a trial for each of its runs."""
        recordings = _recordings_of(trials)
        fold_of = {name: fold for trial in trials for name, fold in trial.folds.items()}
        folds = np.array([fold_of.get(name, -1) for name in recordings])
        fold_numbers, all_once = sorted(set(fold_of.values())), np.ones(len(recordings))
        results = {}
        for metric in self._metrics_for(trials):
            runs = self._count(metric, trials, recordings)
            result = runs.mean_and_spread(all_once) | self._conditions(metric, trials, recordings)
            if len(trials) > 1:
                each = zip(trials, runs.each(all_once), strict=True)
                result["runs"] = {str(trial.estimate.output.run): scores for trial, scores in each}
            if len(fold_numbers) > 1:
                result["folds"] = {str(k): runs.mean_and_spread(folds == k) for k in fold_numbers}
            if self.resamples:
                result |= self._intervals(runs.flat_mean, runs.mean(all_once), recordings)
            results[metric] = without_nan(result)
        return results

    def compare(self, a: Sequence[Trial], b: Sequence[Trial]) -> dict[str, Scores]:
        """By metric, both systems' scores on the recordings that they share, and b - a."""
        first, second = set(_recordings_of(a)), set(_recordings_of(b))
        recordings = sorted(first & second)
        if not recordings:
            raise InputError("every recording was seen by one of the models; compare on new ones")
        if first != second:
            log.info("leaving out %d recordings that one model has seen", len(first ^ second))
        results, all_once = {}, np.ones(len(recordings))
        for metric in self._metrics_for([*a, *b]):
            one, other = (self._count(metric, trials, recordings) for trials in (a, b))
            means = one.mean(all_once), other.mean(all_once)
            result = {
                "a": means[0],
                "b": means[1],
                "difference": reduce_trees(means, lambda pair: pair[1] - pair[0]),
                **self._intervals(partial(_difference, one, other), means[0], recordings),
                **self._conditions(metric, [*a, *b], recordings),
            }
            results[metric] = without_nan(result)
        return results

    def _metrics_for(self, trials: Sequence[Trial]) -> Sequence[str]:
        names = self.metrics or ["segment", "event"]
        labels = trials[0].labels
        if labels.has_only_tags:
            if set(self.metrics) - {"tags"}:
                raise InputError(f"{labels.source}: has tags but no times; use --metric tags")
            names = ["tags"]
        elif not self.metrics:
            if all(trial.has_directions for trial in trials):
                names = [*names, "seld"]
            if labels.tags:
                names = [*names, "tags"]
        for option, value in vars(self.settings).items():
            users = [name for name, metric in METRICS.items() if option in metric.options]
            if value != getattr(MetricSettings, option) and not set(users) & set(names):
                needed = " or ".join(users)
                log.warning("%s has no effect without --metric %s", option_name(option), needed)
        return names

    def _count(self, metric: str, trials: Sequence[Trial], recordings: Sequence[str]) -> RunTallies:
        tallies = [METRICS[metric].count(trial, self.settings) for trial in trials]
        return RunTallies(tallies, [trial.reference.recordings for trial in trials], recordings)

    def _intervals(self, score: FlatScores, like: Scores, recordings: Sequence[str]) -> Scores:
        found = intervals(score, like, recordings, resamples=self.resamples, seed=self.seed)
        return {"interval": found, "resamples": self.resamples}

    def _conditions(self, metric: str, trials: Sequence[Trial], recordings: list[str]) -> Scores:
        """The settings, the number of recordings, and any leakage, to be shown with the scores."""
        seen = {name for trial in trials for name in trial.estimate.seen}
        return {
            "settings": METRICS[metric].values_in_effect(self.settings),
            "recordings": len(recordings),
            "seen": len(seen.intersection(recordings)),
            **({} if metric == "tags" or trials[0].scored.is_whole else {"partly_checked": True}),
            "validated_on_test": any(trial.estimate.output.validated_on_test for trial in trials),
        }


def _recordings_of(trials: Sequence[Trial]) -> list[str]:
    return list(dict.fromkeys(name for trial in trials for name in trial.reference.recordings))


def _difference(one: RunTallies, other: RunTallies, weights: np.ndarray) -> np.ndarray:
    return other.flat_mean(weights) - one.flat_mean(weights)
