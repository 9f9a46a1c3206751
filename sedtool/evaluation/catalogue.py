"""The metrics by name, each as a function from a trial and the settings to a tally."""

import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from typing import TypeVar

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.wording import option_name
from sedtool.evaluation.trial import Trial
from sedtool.io.annotations.frame_files import on_2019_grid
from sedtool.metrics.areas import count_areas
from sedtool.metrics.best_f import count_best_f
from sedtool.metrics.dcase2019 import count_dcase2019
from sedtool.metrics.event import Collar, count_events
from sedtool.metrics.hits import HitTally
from sedtool.metrics.intersection import Criteria, count_intersections
from sedtool.metrics.located import count_dcase2022, count_dcase2024
from sedtool.metrics.psds import PSDS1, PSDS2, Scenario, count_psds, count_psds_points
from sedtool.metrics.scored_time import ALL_TIME, ScoredTime
from sedtool.metrics.segment import count_segments
from sedtool.metrics.seld import HOP, SeldTally, count_seld
from sedtool.metrics.tags import count_tags
from sedtool.metrics.tally import Count, Tally

log = logging.getLogger(__name__)

C = TypeVar("C", bound=Criteria)


@dataclass(frozen=True, kw_only=True)
class MetricSettings:
    """The parameters of all metrics. Where one is None, each metric has a default of its own."""

    segment: float = 1.0  # seconds
    # For event-based scores; see `Collar`.
    collar: float = Collar.seconds
    offset_rate: float = Collar.rate
    onset_only: bool = False
    matching: str = "optimal"
    empty_precision: float | None = None  # The precision of a class that is never detected.
    # For intersection-based scores; see `Criteria` and `Scenario`.
    dtc: float | None = None
    gtc: float | None = None
    cttc: float | None = None
    alpha_ct: float | None = None
    alpha_st: float | None = None
    max_efpr: float | None = None
    max_fpr: float = 1.0  # The false-positive rate at which the ROC curve ends.
    max_angle: float = 20.0  # The degrees by which a hit may be off.
    ignore_distance: bool = False

    def __post_init__(self) -> None:
        for name, (lowest, highest) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (lowest <= value <= highest and math.isfinite(value)):
                bounds = f"from {lowest:g}" + (f" to {highest:g}" if highest < math.inf else " up")
                raise UsageError(f"{option_name(name)} is {value}; give a number {bounds}")

    @property
    def tolerance(self) -> Collar:
        return Collar(self.collar, self.offset_rate, self.onset_only)

    def applied_to(self, defaults: C) -> C:
        """A metric's default criteria, with each value that is set here in its place."""
        given = {field.name: getattr(self, field.name) for field in fields(defaults)}
        return replace(defaults, **{k: value for k, value in given.items() if value is not None})


_RANGES = {
    **dict.fromkeys(("segment", "max_efpr"), (1e-6, math.inf)),
    **dict.fromkeys(("collar", "offset_rate", "alpha_ct", "alpha_st"), (0, math.inf)),
    **dict.fromkeys(("dtc", "gtc", "cttc", "max_fpr"), (1e-6, 1)),
    "empty_precision": (0, 1),
    "max_angle": (0, 180),
}


@dataclass(frozen=True)
class Metric:
    count: Callable[[Trial, MetricSettings], Tally]
    options: tuple[str, ...] = ()  # The settings that it reads.
    defaults: Criteria | None = None

    def values_in_effect(self, settings: MetricSettings) -> dict[str, float | bool | str | None]:
        """The settings that the metric reads, to be printed with its scores."""
        values = asdict(settings)
        if self.defaults:
            values |= asdict(settings.applied_to(self.defaults))
        return {name: values[name] for name in self.options}


def count_hits(
    metric: str,
    reference: EventTable,
    estimate: EventTable,
    durations: np.ndarray | None,
    settings: MetricSettings,
    scored: ScoredTime = ALL_TIME,
) -> HitTally:
    """The tally of "segment", "event" or "intersection", which need only two tables of events.

    The estimate has to be cut to the `scored` time already.
    """
    if metric == "segment":
        tally = count_segments(reference, estimate, segment=settings.segment, durations=durations)
    elif metric == "event":
        collar, matching = settings.tolerance, settings.matching
        tally = count_events(
            reference, estimate, collar=collar, matching=matching, durations=durations
        )
    else:
        criteria = settings.applied_to(Criteria())
        tally = count_intersections(reference, estimate, criteria=criteria, durations=durations)
    tally = _in_scored_time(tally, scored, settings.segment, durations)
    empty = settings.empty_precision
    return tally if empty is None else replace(tally, empty_precision=empty)


def _in_scored_time(
    tally: HitTally, scored: ScoredTime, segment: float, durations: np.ndarray | None
) -> HitTally:
    """The tally with unknown time taken out of its hours and its true negatives."""
    if scored.is_whole:
        return tally
    if durations is not None:
        tally = replace(tally, unknown_seconds=scored.unknown_seconds(durations))
    if tally.segments is None:
        return tally
    ends = tally.segments.weighted(None) * segment if durations is None else durations
    gaps = scored.unknown_segments(segment, ends)
    recording, label = np.divmod(gaps.group, len(scored.classes))
    return replace(tally, unknown_segments=Count(recording, label, gaps.length))


def in_scored_frames(
    tally: SeldTally, scored: ScoredTime, durations: np.ndarray | None
) -> SeldTally:
    """The tally without the frames in which nothing is known, which would flatter frame recall."""
    if scored.is_whole:
        return tally
    frames = tally.frames.weighted(None)
    known = Count.each(frames - scored.unknown_frames(float(HOP), frames))
    segments = _in_scored_time(tally.segments, scored, 1.0, durations)
    return replace(tally, frames=known, segments=segments)


def takes_operating_points(metrics: Iterable[str]) -> bool:
    """Whether one of the metrics can score event tables at several thresholds."""
    return any(isinstance(METRICS[name].defaults, Scenario) for name in metrics)


def _hits(metric: str, trial: Trial, settings: MetricSettings) -> Tally:
    sides = trial.reference_events, trial.estimate.events
    return count_hits(metric, *sides, trial.durations, settings, trial.scored)


def _psds(defaults: Scenario) -> Metric:
    """The PSDS metric for one scenario, on probabilities or on tables at several thresholds."""

    def count(trial: Trial, settings: MetricSettings) -> Tally:
        scenario, seconds = settings.applied_to(defaults), trial.durations_for("psds")
        reference, estimate = trial.reference_events, trial.estimate
        if estimate.output.predictions:
            tally = count_psds(reference, estimate.tracks(), seconds, scenario=scenario)
        else:
            if len(points := estimate.operating_points()) == 1:
                log.warning("%s: one threshold gives too low a PSDS", estimate.output.source)
            tally = count_psds_points(reference, points, seconds, scenario=scenario)
        return replace(tally, unknown_seconds=trial.scored.unknown_seconds(seconds))

    return Metric(count, tuple(field.name for field in fields(Scenario)), defaults)


def _auc(trial: Trial, settings: MetricSettings) -> Tally:
    inputs = trial.reference_events, trial.tracks_for("auc"), trial.durations_for("auc")
    return count_areas(
        *inputs, segment=settings.segment, max_fpr=settings.max_fpr, scored=trial.scored
    )


def _best_f(trial: Trial, settings: MetricSettings) -> Tally:
    tracks = trial.tracks_for("best-f")
    return count_best_f(trial.reference_events, tracks, collar=settings.tolerance)


def _tags(trial: Trial, _: MetricSettings) -> Tally:
    whole = replace(trial.estimate, scored=ALL_TIME)
    return count_tags(trial.labels, whole.events, whole.tracks() if whole.predictions else ())


def _seld(trial: Trial, _: MetricSettings) -> Tally:
    tally = count_seld(*trial.directions_for("seld"), durations=trial.durations)
    return in_scored_frames(tally, trial.scored, trial.durations)


def _dcase2019(trial: Trial, _: MetricSettings) -> Tally:
    reference, estimate = trial.directions_for("dcase2019")
    if isinstance(estimate, FrameTable) and trial.estimate.output.predictions:
        estimate = on_2019_grid(estimate)  # As `detect --format dcase2019` would submit it.
    return in_scored_frames(
        count_dcase2019(reference, estimate, durations=trial.durations), trial.scored, None
    )


def _dcase2022(trial: Trial, settings: MetricSettings) -> Tally:
    return count_dcase2022(*trial.directions_for("dcase2022"), max_angle=settings.max_angle)


def _dcase2024(trial: Trial, settings: MetricSettings) -> Tally:
    sides, distances = trial.directions_for("dcase2024"), not settings.ignore_distance
    for side, what in zip(sides, ("the reference", trial.estimate.output.source), strict=True):
        if distances and len(side) and getattr(side, "distance", None) is None:
            raise InputError(
                f"dcase2024 needs distances, and {what} has none; add --ignore-distance"
            )
    return count_dcase2024(*sides, max_angle=settings.max_angle, distances=distances)


_COLLAR = ("collar", "offset_rate", "onset_only")

METRICS = {
    "segment": Metric(partial(_hits, "segment"), ("segment", "empty_precision")),
    "event": Metric(partial(_hits, "event"), (*_COLLAR, "matching", "empty_precision")),
    "intersection": Metric(
        partial(_hits, "intersection"), ("dtc", "gtc", "empty_precision"), Criteria()
    ),
    "psds1": _psds(PSDS1),
    "psds2": _psds(PSDS2),
    "psds": _psds(Scenario()),
    "auc": Metric(_auc, ("segment", "max_fpr")),
    "best-f": Metric(_best_f, _COLLAR),
    "tags": Metric(_tags),
    "seld": Metric(_seld),
    "dcase2019": Metric(_dcase2019),
    "dcase2022": Metric(_dcase2022, ("max_angle",)),
    "dcase2024": Metric(_dcase2024, ("max_angle", "ignore_distance")),
}
