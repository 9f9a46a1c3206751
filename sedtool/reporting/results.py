"""A system's detections beside the references, and the audio that both are about."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable, FrameTable
from sedtool.detection.stored import Scored
from sedtool.evaluation.trial import Trial
from sedtool.io.audio.decoding import probe
from sedtool.io.store.probabilities import Curve
from sedtool.metrics.segment import last_offsets
from sedtool.reporting.verdicts import Verdicts, judge

# Lossy copies of a recording differ a little in length.
SAME_LENGTH_SECONDS = 0.25


@dataclass(frozen=True, kw_only=True)
class Results:
    """Unless `annotated`, the trial's reference is empty. Mappings are by recording name."""

    trial: Trial
    annotated: bool
    paths: Mapping[str, str]
    scored: Mapping[str, Scored]
    curves: tuple[Curve, ...]
    notes: tuple[str, ...]

    @property
    def recordings(self) -> tuple[str, ...]:
        return self.trial.truth.recordings

    @property
    def reference(self) -> EventTable:
        return self.trial.reference

    @property
    def detected(self) -> EventTable:
        return self.trial.estimate

    @cached_property
    def verdicts(self) -> Verdicts:
        return judge(self.reference, self.detected)

    @cached_property
    def false(self) -> np.ndarray:
        """Which detections are known to be false alarms."""
        return self.verdicts.false & self.annotated

    @property
    def misses(self) -> EventTable:
        return self.reference.rows(self.verdicts.missed)

    @cached_property
    def directions(self) -> tuple[EventTable | FrameTable, EventTable | FrameTable]:
        """The reference and the detections, frame by frame where they are known that way."""
        if self.trial.has_directions or (self.trial.output.located and not self.annotated):
            return self.trial.located("the figure")
        return self.trial.truth, self.detected

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each recording's seconds, or NaN where neither probabilities nor audio tell."""

        def length(name: str) -> float:
            if name in self.scored:
                return float(self.scored[name].recording.duration)
            try:
                return float(probe(self.audio(name)).duration)
            except InputError:
                return np.nan

        return np.array([length(name) for name in self.recordings])

    @cached_property
    def durations(self) -> np.ndarray:
        """How far each recording's time axis reaches."""
        ends = np.fmax(self.lengths, last_offsets(self.reference, self.detected))
        return np.where(ends > 0, ends, 1.0)

    def audio(self, name: str) -> str:
        """The path of a recording, checked so that no other sound is shown in its place."""
        if name not in self.paths:
            raise InputError(f"{name}: its audio was not found; give the folder with --audio")
        path = self.paths[name]
        if name in self.scored:
            found, scored = float(probe(path).duration), float(self.scored[name].recording.duration)
            if abs(found - scored) > SAME_LENGTH_SECONDS:
                raise InputError(
                    f"{path}: lasts {found:.1f} s, but {scored:.1f} s were scored; "
                    "give the folder of the scored audio with --audio"
                )
        return path
