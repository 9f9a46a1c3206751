"""The metrics by name, each as a function from a trial and the settings to a tally."""

import logging
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from typing import TypeVar

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import FrameTable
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
from sedtool.metrics.segment import count_segments
from sedtool.metrics.seld import count_seld
from sedtool.metrics.tally import Tally

log = logging.getLogger(__name__)

C = TypeVar("C", bound=Criteria)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The parameters of all metrics. Each of those that are None has a default for each metric."""

    segment: float = 1.0
    collar: float = Collar.seconds
    offset_rate: float = Collar.rate
    onset_only: bool = False
    matching: str = "optimal"
    empty_precision: float | None = None  # That of a class which is never detected.
    dtc: float | None = None
    gtc: float | None = None
    cttc: float | None = None
    alpha_ct: float | None = None
    alpha_st: float | None = None
    max_efpr: float | None = None
    max_fpr: float = 1.0
    max_angle: float = 20.0
    ignore_distance: bool = False

    def __post_init__(self) -> None:
        for name, (lowest, highest) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (lowest <= value <= highest and math.isfinite(value)):
                bounds = f"from {lowest:g}" + (f" to {highest:g}" if highest < math.inf else " up")
                raise UsageError(f"--{name.replace('_', '-')} is {value}; give a number {bounds}")

    @property
    def tolerance(self) -> Collar:
        return Collar(self.collar, self.offset_rate, self.onset_only)

    def over(self, defaults: C) -> C:
        given = {field.name: getattr(self, field.name) for field in fields(defaults)}
        return replace(defaults, **{k: value for k, value in given.items() if value is not None})

    def with_precision(self, tally: HitTally) -> HitTally:
        empty = self.empty_precision
        return tally if empty is None else replace(tally, empty_precision=empty)


_RANGES = {
    **dict.fromkeys(("segment", "max_efpr"), (1e-6, math.inf)),
    **dict.fromkeys(("collar", "offset_rate", "alpha_ct", "alpha_st"), (0, math.inf)),
    **dict.fromkeys(("dtc", "gtc", "cttc", "max_fpr"), (1e-6, 1)),
    "empty_precision": (0, 1),
    "max_angle": (0, 180),
}


@dataclass(frozen=True)
class Metric:
    count: Callable[[Trial, Settings], Tally]
    options: tuple[str, ...] = ()  # The settings that it reads.
    defaults: Criteria | None = None

    def settings(self, settings: Settings) -> dict[str, float | bool | str | None]:
        """The values in effect, to be printed with the result."""
        values = asdict(settings) | (asdict(settings.over(self.defaults)) if self.defaults else {})
        return {name: values[name] for name in self.options}


def _segment(trial: Trial, settings: Settings) -> Tally:
    sides = trial.reference, trial.estimate
    tally = count_segments(*sides, segment=settings.segment, durations=trial.durations)
    return settings.with_precision(tally)


def _event(trial: Trial, settings: Settings) -> Tally:
    sides, collar = (trial.reference, trial.estimate), settings.tolerance
    tally = count_events(
        *sides, collar=collar, matching=settings.matching, durations=trial.durations
    )
    return settings.with_precision(tally)


def _intersection(trial: Trial, settings: Settings) -> Tally:
    sides, criteria = (trial.reference, trial.estimate), settings.over(Criteria())
    tally = count_intersections(*sides, criteria=criteria, durations=trial.durations)
    return settings.with_precision(tally)


def _psds(defaults: Scenario) -> Metric:
    def count(trial: Trial, settings: Settings) -> Tally:
        scenario, seconds = settings.over(defaults), trial.seconds("psds")
        if trial.output.scores:
            return count_psds(trial.reference, trial.scores("psds"), seconds, scenario=scenario)
        if not trial.output.points:
            log.warning("%s: one threshold gives too low a PSDS", trial.output.where)
        return count_psds_points(trial.reference, trial.points(), seconds, scenario=scenario)

    return Metric(count, tuple(field.name for field in fields(Scenario)), defaults)


def _auc(trial: Trial, settings: Settings) -> Tally:
    inputs = trial.reference, trial.scores("auc"), trial.seconds("auc")
    return count_areas(*inputs, segment=settings.segment, max_fpr=settings.max_fpr)


def _best_f(trial: Trial, settings: Settings) -> Tally:
    return count_best_f(trial.reference, trial.scores("best-f"), collar=settings.tolerance)


def _seld(trial: Trial, _: Settings) -> Tally:
    return count_seld(*trial.located("seld"), durations=trial.durations)


def _dcase2019(trial: Trial, _: Settings) -> Tally:
    reference, estimate = trial.located("dcase2019")
    if isinstance(estimate, FrameTable) and trial.output.scores:
        estimate = on_2019_grid(estimate)  # As `detect --format dcase2019` would submit it.
    return count_dcase2019(reference, estimate, durations=trial.durations)


def _dcase2022(trial: Trial, settings: Settings) -> Tally:
    return count_dcase2022(*trial.located("dcase2022"), max_angle=settings.max_angle)


def _dcase2024(trial: Trial, settings: Settings) -> Tally:
    sides, distances = trial.located("dcase2024"), not settings.ignore_distance
    for side, what in zip(sides, ("the reference", trial.output.where), strict=True):
        if distances and len(side) and getattr(side, "distance", None) is None:
            raise InputError(
                f"dcase2024 needs distances, and {what} has none; add --ignore-distance"
            )
    return count_dcase2024(*sides, max_angle=settings.max_angle, distances=distances)


_COLLAR = ("collar", "offset_rate", "onset_only")

METRICS = {
    "segment": Metric(_segment, ("segment", "empty_precision")),
    "event": Metric(_event, (*_COLLAR, "matching", "empty_precision")),
    "intersection": Metric(_intersection, ("dtc", "gtc", "empty_precision"), Criteria()),
    "psds1": _psds(PSDS1),
    "psds2": _psds(PSDS2),
    "psds": _psds(Scenario()),
    "auc": Metric(_auc, ("segment", "max_fpr")),
    "best-f": Metric(_best_f, _COLLAR),
    "seld": Metric(_seld),
    "dcase2019": Metric(_dcase2019),
    "dcase2022": Metric(_dcase2022, ("max_angle",)),
    "dcase2024": Metric(_dcase2024, ("max_angle", "ignore_distance")),
}
