"""Choose each class's threshold and filters by what they score.

Classes are detected independently, so one pass with a candidate counts it for all of them. A choice
has to beat the simpler one by more than its standard error over recordings.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings
from sedtool.detection.stored import Scored
from sedtool.evaluation.catalogue import METRICS, Settings
from sedtool.evaluation.outputs import Output
from sedtool.evaluation.trial import Trial
from sedtool.metrics.hits import HitTally
from sedtool.metrics.tally import ratio

THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9)
THRESHOLDS_WITH_SCORES = ((0.2, 0.5), (0.3, 0.7), (0.5, 0.7), (0.3, 0.9), (0.5, 0.9))
FILTER_FRAMES = (4, 16, 64, 256)
RESAMPLES = 100

# From hits, references and false alarms to a merit: the higher, the better.
FIGURES = {
    "f_measure": lambda hits, true, false: ratio(2 * hits, true + hits + false, empty=0),
    "error_rate": lambda hits, true, false: ratio(hits - false, true, empty=0),
}
TUNABLE = {name: METRICS[name] for name in ("segment", "event", "intersection")}


class Candidate(NamedTuple):
    threshold: float
    median: float
    max_gap: float
    min_duration: float
    min_score: float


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


def applied(settings: DetectionSettings, choice: dict[str, Candidate]) -> DetectionSettings:
    """`choice` is by class, with "*" for the rest."""
    tables: dict = {
        name: {label: getattr(own, name) for label, own in choice.items()}
        for name in Candidate._fields
    }
    return replace(settings, **tables)


@dataclass(frozen=True)
class Bench:
    """Probabilities beside their references. A recording comes once for each run."""

    scored: Sequence[Scored]
    references: EventTable  # with a recording for each of `scored`, in its order
    metric: str
    settings: Settings

    def tally(self, choices: Sequence[dict[str, Candidate] | None]) -> HitTally:
        """With a choice for each of `scored`, or None for the settings that it came with."""
        tables = []
        for name, own, choice in zip(self.references.recordings, self.scored, choices, strict=True):
            settings = applied(own.settings, choice) if choice else own.settings
            events = replace(own, settings=settings, directions=None).detect().events
            tables.append(replace(events, recordings=(name,)))
        found, names = EventTable.concatenate(tables), self.references.recordings
        trial = Trial(
            truth=self.references,
            output=Output(
                where="", recordings=names, classes=found.classes, detect=lambda _: (found, None)
            ),
            names={name: name for name in names},
            labels={label: label for label in found.classes},
            durations=np.array([float(own.recording.duration) for own in self.scored]),
            folds={},
        )
        tally = TUNABLE[self.metric].count(trial, self.settings)
        assert isinstance(tally, HitTally)
        return tally

    def counts(self, candidate: Candidate, units: np.ndarray) -> np.ndarray:
        """Hits, references and false alarms, as (3, classes, units). Each recording has a unit."""
        tally = self.tally([{"*": candidate}] * len(self.scored))
        counts = np.zeros((3, len(tally.classes), units.max() + 1))
        for table, own in zip(
            counts, (tally.hits, tally.references, tally.false_alarms), strict=True
        ):
            assert own.label is not None
            np.add.at(table, (own.label, units[own.recording]), own.weighted(None))
        return counts


def choose_candidates(counts: np.ndarray, figure: str) -> tuple[int, list[int]]:
    """From (candidates, 3, classes, units): the best for all classes together, and for each."""
    units = counts.shape[3]
    weights = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    resampled = np.moveaxis(counts @ weights.T, 1, 0)
    shared = _surely_better(FIGURES[figure](*resampled.sum(axis=2)), 0)
    by_class = FIGURES[figure](*resampled).transpose(1, 0, 2)
    return shared, [_surely_better(merits, shared) for merits in by_class]


def _surely_better(merits: np.ndarray, incumbent: int) -> int:
    """`merits` are (candidates, resamples)."""
    gains = merits - merits[incumbent]
    sure = gains.mean(axis=1) - gains.std(axis=1)
    return int(sure.argmax()) if sure.max() > 1e-9 else incumbent
