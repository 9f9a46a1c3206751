"""The keyword options that `evaluate` and `compare` share."""

from collections.abc import Iterable
from typing import Any, cast

from sedtool.core.errors import UsageError, choose, suggest
from sedtool.detection.options import DetectionOptions
from sedtool.evaluation.catalogue import METRICS, MetricSettings


class ScoringOptions(DetectionOptions, total=False):
    """The detection options, and the metrics' parameters as `MetricSettings` describes them."""

    segment: float | None
    collar: float | None
    offset_rate: float | None
    onset_only: bool
    matching: str | None
    empty_precision: float | None
    dtc: float | None
    gtc: float | None
    cttc: float | None
    alpha_ct: float | None
    alpha_st: float | None
    max_efpr: float | None
    max_fpr: float | None
    max_angle: float | None
    ignore_distance: bool


def split_options(options: ScoringOptions) -> tuple[MetricSettings, DetectionOptions]:
    """The metrics' settings and the detection options. None stands for an option's default."""
    known = ScoringOptions.__annotations__
    if unknown := [name for name in options if name not in known]:
        raise UsageError(f"unknown option {unknown[0]!r}; {suggest(unknown[0], known)}")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    detection = {
        name: given.pop(name) for name in DetectionOptions.__annotations__ if name in given
    }
    return MetricSettings(**given), cast(DetectionOptions, detection)


def metric_names(metrics: str | Iterable[str] | None) -> list[str]:
    """The distinct names among one or several, each of which must be a metric's."""
    names = list(dict.fromkeys([metrics] if isinstance(metrics, str) else metrics or ()))
    for name in names:
        choose(METRICS, name, "metric")
    return names
