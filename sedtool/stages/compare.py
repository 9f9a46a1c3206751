"""`compare`: the difference between two systems on the same recordings."""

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


def compare(
    a: Paths,
    b: Paths,
    *,
    metrics: str | Iterable[str] | None = None,
    reference: str | Path | None = None,
    checked: str | Path | None = None,
    durations: str | Path | None = None,
    classes: str | Path | Sequence[str] | None = None,
    fold: int | None = None,
    run: int | None = None,
    allow_seen: bool = False,
    bootstrap: int = 1000,
    seed: int = 0,
    label_options: LabelOptions = DEFAULTS,
    output: str | Path | None = None,
    format: str | None = None,
    force: bool = False,
    **options: Unpack[ScoringOptions],
) -> dict[str, Scores]:
    """Return, by metric, the scores `a` and `b`, their `difference` b - a, and its `interval`.

    Each resample draws the same recordings for both systems. The options are those of `evaluate`.
    """
    names, (settings, detection) = metric_names(metrics), split_options(options)
    given = ScoringPaths(
        [a, b], reference, durations, classes, options.get("long"), label_options, checked
    )
    save = score_saver(output, format, kind="comparison", inputs=given.files(), force=force)

    inputs = read_inputs(given, detection, run=run, operating_points=takes_operating_points(names))
    trials = make_trials(inputs, fold=fold, allow_seen=allow_seen)
    scores = Evaluation(names, settings, bootstrap, seed).compare(*trials)
    save(scores)
    return scores
