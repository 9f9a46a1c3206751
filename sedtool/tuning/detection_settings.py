"""Choose each class's threshold and filters by what they score.

Classes are detected independently, so one pass with a candidate counts it for all of them. A choice
has to beat the simpler one by more than its standard error over recordings.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings
from sedtool.detection.batches import Batch, detect_all, in_batches
from sedtool.detection.detector import Detections
from sedtool.detection.stored import Scored
from sedtool.evaluation.catalogue import METRICS, Settings
from sedtool.evaluation.outputs import Output
from sedtool.evaluation.trial import Trial
from sedtool.execution.progress import progress
from sedtool.execution.threads import cores, threads
from sedtool.metrics.hits import HitTally
from sedtool.metrics.seld import SeldTally, seld_score
from sedtool.metrics.tally import Count, Tally, ratio

THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9)
THRESHOLDS_WITH_SCORES = ((0.2, 0.5), (0.3, 0.7), (0.5, 0.7), (0.3, 0.9), (0.5, 0.9))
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


class Candidate(NamedTuple):
    threshold: float
    median: float
    max_gap: float
    min_duration: float
    min_score: float


Choice = dict[str, Candidate]  # By class, with "*" for the rest.


def candidates(grid: TimeGrid, usual: DetectionSettings) -> list[Candidate]:
    """The first has the `usual` settings, or the plain ones where those differ by class."""
    first = [getattr(usual, name) for name in Candidate._fields]
    if any(isinstance(value, dict) for value in first):
        first = [getattr(DetectionSettings, name) for name in Candidate._fields]
    filters = [(0.0, 0.0, 0.0)]
    for seconds in grid.seconds(FILTER_FRAMES).tolist():
        filters += [(seconds, 0.0, 0.0), (0.0, seconds, seconds)]
    pairs = [(threshold, 0.0) for threshold in THRESHOLDS] + [*THRESHOLDS_WITH_SCORES]
    rest = (Candidate(low, *lengths, high) for lengths, (low, high) in product(filters, pairs))
    return [Candidate(*first), *rest]


def applied(settings: DetectionSettings, choice: Choice) -> DetectionSettings:
    tables: dict = {
        name: {label: getattr(own, name) for label, own in choice.items()}
        for name in Candidate._fields
    }
    return replace(settings, **tables)


@dataclass(frozen=True)
class Bench:
    """Probabilities beside their references. A recording comes once for each run."""

    scored: Sequence[Scored]  # with distinct names
    references: EventTable  # with the recordings of `scored`, in its order
    metric: str
    settings: Settings

    def figure(self, name: str, choices: Sequence[Choice] | None = None) -> float:
        """With a choice for each of `scored`, or with the settings that they came with."""
        scored, made = list(self.scored), dict[tuple[int, int], DetectionSettings]()
        for number, choice in enumerate(choices or ()):
            own = scored[number].settings
            # Recordings that share the very same settings are detected together.
            if (key := (id(own), id(choice))) not in made:
                made[key] = applied(own, choice)
            scored[number] = replace(scored[number], settings=made[key])
        scores = self._tally(detect_all(scored)).scores()
        return scores.get("micro", scores)[name]

    def counts(self, tried: Sequence[Candidate], units: np.ndarray, jobs: int | None) -> np.ndarray:
        """(candidates, kinds of count, classes, units). Each recording belongs to a unit."""
        parts, totals = list(self._parts()), [np.zeros(())] * len(tried)
        with (
            threads(jobs or cores()) as pool,
            progress("tuning", len(parts) * len(tried)) as advance,
        ):
            for rows, part in parts:
                batches = [Batch(own) for own in in_batches(part.scored)]
                count = partial(part._count, batches, units[rows], units.max() + 1)
                for number, counts in enumerate(pool.map(count, tried)):
                    totals[number] = totals[number] + counts
                    advance()
        return np.stack(totals)

    def _parts(self) -> Iterator[tuple[slice, "Bench"]]:
        first = 0
        for own in in_batches(self.scored, CELLS_IN_MEMORY):
            rows, first = slice(first, first + len(own)), first + len(own)
            references = self.references.reindex(recordings=self.references.recordings[rows])
            yield rows, replace(self, scored=own, references=references)

    def _count(
        self, batches: Sequence[Batch], units: np.ndarray, in_all: int, tried: Candidate
    ) -> np.ndarray:
        found = Detections.concatenate([batch.detect(**tried._asdict()) for batch in batches])
        kinds, classes = _counts_of(self._tally(found))
        counts = np.zeros((len(kinds), classes, in_all))
        for table, own in zip(counts, kinds, strict=True):
            label = np.zeros_like(own.recording) if classes == 1 or own.label is None else own.label
            np.add.at(table, (label, units[own.recording]), own.weighted(None))
        return counts

    def _tally(self, found: Detections) -> Tally:
        names, classes = self.references.recordings, found.events.classes
        trial = Trial(
            truth=self.references,
            output=Output(
                where="the model's output",
                recordings=names,
                classes=classes,
                detect=lambda _: (found.events, found.frames),
            ),
            names=dict(zip(names, names, strict=True)),
            labels=dict(zip(classes, classes, strict=True)),
            durations=self._durations,
            folds={},
        )
        return METRICS[self.metric].count(trial, self.settings)

    @cached_property
    def _durations(self) -> np.ndarray:
        return np.array([float(own.recording.duration) for own in self.scored])


def _counts_of(tally: Tally) -> tuple[list[Count], int]:
    """And into how many classes they divide. The SELD score does not divide."""
    if isinstance(tally, HitTally):
        return [tally.hits, tally.references, tally.false_alarms], len(tally.classes)
    assert isinstance(tally, SeldTally) and tally.segments.substitutions
    located = [tally.angles, tally.directions, tally.frames, tally.unequal_frames]
    return [*_counts_of(tally.segments)[0], tally.segments.substitutions, *located], 1


def choose_candidates(counts: np.ndarray, figure: str) -> tuple[int, list[int]]:
    """From `Bench.counts`: the best candidate for all classes together, and for each."""
    units = counts.shape[3]
    weights = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    resampled = np.moveaxis(counts @ weights.T, 1, 0)
    shared = _surely_better(FIGURES[figure](*resampled.sum(axis=2)), 0)
    by_class = FIGURES[figure](*resampled).transpose(1, 0, 2) if counts.shape[2] > 1 else ()
    return shared, [_surely_better(merits, shared) for merits in by_class]


def _surely_better(merits: np.ndarray, incumbent: int) -> int:
    """`merits` are (candidates, resamples)."""
    gains = merits - merits[incumbent]
    sure = gains.mean(axis=1) - gains.std(axis=1)
    return int(sure.argmax()) if sure.max() > 1e-9 else incumbent
