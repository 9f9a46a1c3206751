"""`evaluate`: score a system against a reference."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths
from sedtool.evaluation.catalogue import takes_operating_points
from sedtool.evaluation.evaluation import Evaluation
from sedtool.evaluation.inputs import read_inputs
from sedtool.evaluation.options import ScoringOptions, metric_names, split_options
from sedtool.evaluation.pairing import make_trials
from sedtool.io.scoring.inputs import ScoringPaths
from sedtool.metrics.tally import Scores
from sedtool.reporting.score_formats import score_saver


def evaluate(
    paths: Paths,
    *,
    metrics: str | Iterable[str] | None = None,
    reference: str | Path | None = None,
    checked: str | Path | None = None,
    durations: str | Path | None = None,
    classes: str | Path | Sequence[str] | None = None,
    fold: int | None = None,
    run: int | None = None,
    allow_seen: bool = False,
    bootstrap: int = 0,
    seed: int = 0,
    label_options: LabelOptions = DEFAULTS,
    output: str | Path | None = None,
    format: str | None = None,
    force: bool = False,
    **options: Unpack[ScoringOptions],
) -> dict[str, Scores]:
    """Return the scores by metric, as `evaluate --json` prints them, and save them to `output`.

    `paths` hold probabilities, event tables, frame files or score tables. `bootstrap` is the number
    of resamples for confidence intervals. `options` are the metrics' parameters, such as
    `collar=0.25`, and those of `detect`, such as `threshold=0.3`. An undefined score is None.
    `checked` is where the reference is complete: "whole", "span", "events" or a table of stretches.
    """
    names, (settings, detection) = metric_names(metrics), split_options(options)
    given = ScoringPaths(
        [paths], reference, durations, classes, options.get("long"), label_options, checked
    )
    save = score_saver(output, format, kind="scores", inputs=given.files(), force=force)

    inputs = read_inputs(given, detection, run=run, operating_points=takes_operating_points(names))
    (trials,) = make_trials(inputs, fold=fold, allow_seen=allow_seen)
    scores = Evaluation(names, settings, bootstrap, seed).score(trials)
    save(scores)
    return scores
