"""Choose each class's threshold and filters by what they score.

Classes are detected independently, so one pass with a candidate counts it for all of them. A choice
has to beat the simpler one by more than its standard error over recordings.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from sedtool.core.errors import InputError, UsageError, choose
from sedtool.core.events import EventTable
from sedtool.core.frames import to_events
from sedtool.core.grid import TimeGrid
from sedtool.core.labels import Labels
from sedtool.core.settings import NUMERIC_SETTINGS, DetectionSettings
from sedtool.core.system_output import Prediction, has_directions
from sedtool.detection.batches import DetectionBatch, detect_all, in_batches
from sedtool.detection.detector import Detections
from sedtool.evaluation.catalogue import METRICS, MetricSettings, count_hits, in_scored_frames
from sedtool.execution.jobs import run_jobs
from sedtool.execution.progress import progress
from sedtool.metrics.hits import HitTally
from sedtool.metrics.scored_time import ScoredTime
from sedtool.metrics.seld import SeldTally, count_seld, seld_score
from sedtool.metrics.tally import Count, ratio

THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9)
THRESHOLDS_WITH_MIN_SCORE = ((0.2, 0.5), (0.3, 0.7), (0.5, 0.7), (0.3, 0.9), (0.5, 0.9))
FILTER_FRAMES = (4, 16, 64, 256)
RESAMPLES = 100
CELLS_IN_MEMORY = 2**23


def _f_measure(hits: np.ndarray, true: np.ndarray, false: np.ndarray) -> np.ndarray:
    return ratio(2 * hits, true + hits + false, empty=0)


def _seld_merit(*counts: np.ndarray) -> np.ndarray:
    hits, true, false, swaps, angles, directions, frames, unequal = counts
    return -seld_score(
        error_rate=ratio(true - hits + false - swaps, true, empty=0),
        f_measure=_f_measure(hits, true, false),
        doa_error=ratio(angles, directions, empty=180),
        frame_recall=1 - ratio(unequal, frames, empty=0),
    )


# From the counts that `_counts_of` gives to a merit: the higher, the better.
FIGURES: dict[str, Callable[..., np.ndarray]] = {
    "f_measure": _f_measure,
    "error_rate": lambda hits, true, false: ratio(hits - false, true, empty=0),
    "seld_score": _seld_merit,
}
# Each metric's figures, with its default first.
TUNABLE = {
    **dict.fromkeys(("segment", "event", "intersection"), ("f_measure", "error_rate")),
    "seld": ("seld_score",),
}


Candidate = dict[str, float]  # A value for each of `NUMERIC_SETTINGS`.
Choice = dict[str, Candidate]  # By class, with "*" for the rest.


@dataclass(frozen=True)
class Objective:
    """What tuning improves: one `figure`, such as "f_measure", of one metric."""

    metric: str
    figure: str
    settings: MetricSettings

    @classmethod
    def checked(cls, metric: str, figure: str | None, settings: MetricSettings) -> "Objective":
        """The objective for the user's options. `figure` defaults to the metric's first."""
        figures = choose(TUNABLE, metric, "metric")
        choose(dict.fromkeys(figures), figure or figures[0], f"figure of {metric}")
        for name, value in vars(settings).items():
            if value != getattr(MetricSettings, name) and name not in METRICS[metric].options:
                raise UsageError(f"--{name} has no effect on --metric {metric}; drop it")
        return cls(metric, figure or figures[0], settings)

    @property
    def needs_directions(self) -> bool:
        return self.metric == "seld"


def candidates(grid: TimeGrid, current: DetectionSettings) -> list[Candidate]:
    """The settings to try. The first are the `current` ones, unless those differ by class."""
    plain = {name: getattr(DetectionSettings, name) for name in NUMERIC_SETTINGS}
    first = {name: getattr(current, name) for name in NUMERIC_SETTINGS}
    by_class = any(isinstance(value, dict) for value in first.values())
    filters: list[Candidate] = [{}]
    for seconds in grid.seconds(FILTER_FRAMES).tolist():
        filters += [{"median": seconds}, {"max_gap": seconds, "min_duration": seconds}]
    levels = [{"threshold": threshold} for threshold in THRESHOLDS]
    levels += [{"threshold": low, "min_score": high} for low, high in THRESHOLDS_WITH_MIN_SCORE]
    return [plain if by_class else first, *(plain | a | b for a, b in product(filters, levels))]


def with_choice(settings: DetectionSettings, choice: Choice) -> DetectionSettings:
    """The settings with each class's chosen values in place."""
    tables: dict = {
        name: {label: candidate[name] for label, candidate in choice.items()}
        for name in NUMERIC_SETTINGS
    }
    return replace(settings, **tables)


@dataclass(frozen=True)
class TuningSet:
    """Predictions with distinct names, and their references in the same order of recordings."""

    predictions: Sequence[Prediction]
    references: EventTable
    objective: Objective
    labels: Labels  # for the time that was checked

    def score(self, choices: Sequence[Choice] | None = None) -> float:
        """The objective's value with a choice for each prediction, or with their own settings."""
        predictions, made = list(self.predictions), dict[tuple[int, int], DetectionSettings]()
        for number, choice in enumerate(choices or ()):
            old = predictions[number].settings
            # Recordings that share the very same settings are detected together.
            if (key := (id(old), id(choice))) not in made:
                made[key] = with_choice(old, choice)
            predictions[number] = replace(predictions[number], settings=made[key])
        scores = self._tally(detect_all(predictions)).scores()
        return scores.get("micro", scores)[self.objective.figure]

    def counts(self, tried: Sequence[Candidate], units: np.ndarray, jobs: int | None) -> np.ndarray:
        """The metric's counts as (candidates, kinds of count, classes, units).

        `units` gives each recording the number of the bundle in which it is resampled.
        """
        parts, totals = list(self._parts()), np.zeros(())
        with progress("tuning", len(parts) * len(tried)) as advance:
            for rows, part in parts:
                batches = [DetectionBatch(batch) for batch in in_batches(part.predictions)]
                count = partial(part._count, batches, units[rows], units.max() + 1)
                totals = totals + run_jobs(count, tried, jobs=jobs, on_result=lambda *_: advance())
        return totals

    def _parts(self) -> Iterator[tuple[slice, "TuningSet"]]:
        """Consecutive recordings, as many at a time as may be held in memory."""
        first = 0
        for batch in in_batches(self.predictions, CELLS_IN_MEMORY):
            rows, first = slice(first, first + len(batch)), first + len(batch)
            references = self.references.reindex(recordings=self.references.recordings[rows])
            yield rows, replace(self, predictions=batch, references=references)

    def _count(
        self, batches: Sequence[DetectionBatch], units: np.ndarray, total: int, tried: Candidate
    ) -> np.ndarray:
        found = Detections.concatenate([batch.detect(tried) for batch in batches])
        kinds, classes = _counts_of(self._tally(found))
        counts = np.zeros((len(kinds), classes, total))
        for table, kind in zip(counts, kinds, strict=True):
            label = kind.label if classes > 1 and kind.label is not None else 0 * kind.recording
            np.add.at(table, (label, units[kind.recording]), kind.weighted(None))
        return counts

    def _tally(self, found: Detections) -> HitTally | SeldTally:
        metric, settings = self.objective.metric, self.objective.settings
        if not self.objective.needs_directions:
            sides = self._events, self._scored.cut(found.events)
            return count_hits(metric, *sides, self._durations, settings, self._scored)
        if found.frames is None or (len(self.references) and not has_directions(self.references)):
            raise InputError(
                "seld needs directions from both the model and the labels; use --metric segment"
            )
        frames = self._scored.cut(found.frames)
        tally = count_seld(self.references, frames, durations=self._durations)
        return in_scored_frames(tally, self._scored, self._durations)

    @cached_property
    def _scored(self) -> ScoredTime:
        return ScoredTime.of(self.labels, self.references.recordings, self.references.classes)

    @cached_property
    def _events(self) -> EventTable:
        return to_events(self.references)

    @cached_property
    def _durations(self) -> np.ndarray:
        return np.array([each.activity.duration for each in self.predictions])


def _counts_of(tally: HitTally | SeldTally) -> tuple[list[Count], int]:
    """The counts that `FIGURES` take, and the number of classes in them (1 for SELD)."""
    if isinstance(tally, HitTally):
        return [tally.hits, tally.references, tally.false_alarms], len(tally.classes)
    assert tally.segments.substitutions
    located = [tally.angles, tally.directions, tally.frames, tally.unequal_frames]
    return [*_counts_of(tally.segments)[0], tally.segments.substitutions, *located], 1


def choose_candidates(counts: np.ndarray, figure: str) -> tuple[int, list[int]]:
    """The number of the best candidate for all classes together, and that for each class."""
    units = counts.shape[3]
    weights = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    resampled = np.moveaxis(counts @ weights.T, 1, 0)
    shared = _surely_better(FIGURES[figure](*resampled.sum(axis=2)), 0)
    by_class = FIGURES[figure](*resampled).transpose(1, 0, 2) if counts.shape[2] > 1 else ()
    return shared, [_surely_better(merits, shared) for merits in by_class]


def _surely_better(merits: np.ndarray, incumbent: int) -> int:
    """The candidate that most surely beats the `incumbent`. `merits`: (candidates, resamples)."""
    gains = merits - merits[incumbent]
    sure = gains.mean(axis=1) - gains.std(axis=1)
    return int(sure.argmax()) if sure.max() > 1e-9 else incumbent
