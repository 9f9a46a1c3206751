"""Score a system against a reference."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sedtool.core.paths import Paths
from sedtool.evaluation.study import Study, recordings_of
from sedtool.evaluation.summary import Runs, combine, intervals, mean, spread, without_nan
from sedtool.metrics.tally import Scores
from sedtool.reporting.tables import saver


def evaluate(
    paths: Paths,
    *,
    metrics: str | Iterable[str] | None = None,
    bootstrap: int = 0,
    seed: int = 0,
    output: str | Path | None = None,
    format: str | None = None,
    **options: Any,
) -> dict[str, Scores]:
    """The results by metric, as `evaluate --json` prints them, and saved to `output` if given.

    `paths` hold probabilities, event tables, frame files or score tables. `options` are those of
    the command, such as `reference="labels.tsv"`, `collar=0.25` or `threshold=0.3`. `bootstrap`
    is the number of resamples for confidence intervals. An undefined figure is None.
    """
    save = saver(format, output)
    study = Study.load([paths], metrics, options, output)
    (trials,) = study.systems
    recordings = recordings_of(trials)
    fold_of = {name: fold for trial in trials for name, fold in trial.folds.items()}
    folds = np.array([fold_of.get(name, -1) for name in recordings])
    numbers = sorted(set(fold_of.values()))

    results = {}
    for metric in study.metrics:
        (runs,) = study.count(metric, recordings)
        everything = np.ones(len(recordings))
        result = _summary(runs, everything) | study.conditions(metric, recordings)
        if len(trials) > 1:
            each = zip(trials, runs.each(everything), strict=True)
            result["runs"] = {str(trial.output.run): scores for trial, scores in each}
        if len(numbers) > 1:
            result["folds"] = {str(number): _summary(runs, folds == number) for number in numbers}
        if bootstrap:
            result["interval"] = intervals(
                runs.figures, runs.mean(everything), recordings, resamples=bootstrap, seed=seed
            )
            result["resamples"] = bootstrap
        results[metric] = without_nan(result)
    save(results)
    return results


def _summary(runs: Runs, weights: np.ndarray) -> Scores:
    each = runs.each(weights)
    return combine(each, mean) | {"std": combine(each, spread)} if each[1:] else each[0]
