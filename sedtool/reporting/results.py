"""What `report`, `plot` and `clips` show: detections, their audio, and the reference if any."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.label_options import LabelOptions
from sedtool.core.system_output import SystemOutput
from sedtool.core.wording import first_few
from sedtool.evaluation.classes import renamed_classes, unapplied_options
from sedtool.evaluation.pairing import make_trials
from sedtool.evaluation.trial import Estimate, Trial
from sedtool.io.annotations.classes import with_class_options
from sedtool.io.annotations.plausibility import check_plausible
from sedtool.io.datasets.audio_lookup import AudioLookup, audio_seconds
from sedtool.io.names import match_names
from sedtool.io.scoring.inputs import ScoringInputs
from sedtool.metrics.scored_time import ScoredTime
from sedtool.metrics.segment import last_offsets
from sedtool.reporting.mistakes import Mistakes, find_mistakes

log = logging.getLogger(__name__)

# Lossy copies of a recording differ a little in length.
SAME_LENGTH_SECONDS = 0.25


@dataclass(frozen=True, kw_only=True)
class Results:
    """The first run of a system. `trial` is there if there is a reference to score it against."""

    estimate: Estimate
    trial: Trial | None
    audio_paths: Mapping[str, str]  # by recording, where the audio was found
    notes: tuple[str, ...]  # What a reader has to be warned of.

    @property
    def annotated(self) -> bool:
        return self.trial is not None

    @property
    def recordings(self) -> tuple[str, ...]:
        return self.estimate.recordings

    @property
    def detected(self) -> EventTable:
        return self.estimate.events

    @cached_property
    def reference(self) -> EventTable:
        """The true events, of which there are none without a reference."""
        return self.trial.reference_events if self.trial else self.detected.rows(slice(0))

    @cached_property
    def mistakes(self) -> Mistakes:
        return find_mistakes(self.reference, self.detected)

    @cached_property
    def false(self) -> np.ndarray:
        """Which detections are known to be false alarms."""
        return self.mistakes.false & self.annotated

    @property
    def misses(self) -> EventTable:
        return self.reference.rows(self.mistakes.missed)

    @property
    def directions(self) -> tuple[EventTable | FrameTable, EventTable | FrameTable]:
        """The reference and the detections, frame by frame where they are known that way."""
        return self.trial.reference if self.trial else self.reference, self.estimate.directions

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each recording's seconds, or NaN where neither probabilities nor audio tell."""

        def length(name: str) -> float:
            try:
                return self._predicted_seconds(name) or audio_seconds(self.audio(name))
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
        if name not in self.audio_paths:
            raise InputError(f"{name}: its audio was not found; give the folder with --audio")
        path = self.audio_paths[name]
        predicted = self._predicted_seconds(name)
        if predicted and abs((found := audio_seconds(path)) - predicted) > SAME_LENGTH_SECONDS:
            raise InputError(
                f"{path}: lasts {found:.1f} s, but the probabilities cover {predicted:.1f} s; "
                "give the folder of the audio that they were made from with --audio"
            )
        return path

    def chosen_classes(self, options: LabelOptions) -> tuple[str, ...]:
        """The detections' classes that `only` and `ignore` leave."""
        exact = options.exact or bool(self.estimate.predictions)
        selection = LabelOptions(only=options.only, ignore=options.ignore, exact=exact)
        return with_class_options(
            self.detected, selection, where=self.estimate.output.source
        ).classes

    def check_reference(self) -> None:
        """Refuse a reference whose events lie well past the end of the audio."""
        lengths = dict(zip(self.recordings, self.lengths.tolist(), strict=True))
        check_plausible(self.reference, lengths, where="the reference")

    def of_recording(self, wanted: str | None) -> "Results":
        """The results of the recording that the user named, or of the only one."""
        names = self.recordings
        if wanted is None and len(names) > 1:
            raise UsageError(f"the input holds {first_few(names)}; choose one with --recording")
        name = names[0] if wanted is None else match_names([wanted], names).get(wanted)
        if name is None:
            raise UsageError(f"no recording is named {wanted!r}; choose from {first_few(names)}")
        output_names = {n: theirs for n, theirs in self.estimate.output_names.items() if n == name}
        estimate = replace(self.estimate, recordings=(name,), output_names=output_names)
        if self.trial is None:
            return replace(self, estimate=estimate)
        scored = ScoredTime.of(self.trial.labels, [name], estimate.classes)
        estimate = replace(estimate, scored=scored)
        reference = self.trial.reference.reindex(recordings=[name])
        trial = replace(self.trial, reference=reference, estimate=estimate, durations=None)
        return replace(self, estimate=estimate, trial=trial)

    def _predicted_seconds(self, name: str) -> float:
        """The duration that a probabilities file states for a recording, or 0."""
        prediction = self.estimate.predictions.get(name)
        return float(prediction.recording.duration) if prediction else 0.0


def has_reference(inputs: ScoringInputs, recording: str | None = None) -> bool:
    """Whether a reference was given, or the probabilities carry one (for `recording`, if named)."""
    carried = [labels for output in inputs.systems[0] for labels in output.references.values()]
    annotated = [n for each in carried if not each.has_only_tags for n in each.events.recordings]
    return bool(
        inputs.reference or (match_names([recording], annotated) if recording else annotated)
    )


def make_results(
    inputs: ScoringInputs, audio: AudioLookup, *, annotated: bool, allow_seen: bool = False
) -> Results:
    """The results of the only system among the inputs, against the reference if `annotated`."""
    (runs,) = inputs.systems
    trial = make_trials(inputs, allow_seen=allow_seen)[0][0] if annotated else None
    if trial and trial.labels.has_only_tags:
        raise InputError(f"{trial.labels.source}: has tags but no times; score them with evaluate")
    estimate = trial.estimate if trial else _unpaired(runs[0], inputs.label_options)
    if not estimate.recordings:
        raise InputError(f"{runs[0].source}: names no recording; give one with results")
    hints = {name: [estimate.output_names.get(name, ""), name] for name in estimate.recordings}
    for name, prediction in estimate.predictions.items():
        hints[name].insert(0, prediction.recording.path)
    return Results(
        estimate=estimate,
        trial=trial,
        audio_paths=audio.find(hints, unnamed=runs[0].unnamed),
        notes=tuple(_warnings(estimate, len(runs))),
    )


def results_to_check(inputs: ScoringInputs, audio: AudioLookup) -> Results:
    """The results without a reference, for a person to check. Their notes are logged."""
    results = make_results(inputs, audio, annotated=False)
    for note in results.notes:
        log.warning("%s", note)
    return results


def _unpaired(output: SystemOutput, options: LabelOptions) -> Estimate:
    """An output over its own recordings and classes, for lack of a reference."""
    options = replace(unapplied_options(options, output), exact=True)
    class_names = renamed_classes(output.classes, options, (), output.source)
    return Estimate(
        output=output,
        recordings=output.recordings,
        classes=tuple(dict.fromkeys(class_names.values())),
        output_names={name: name for name in output.recordings},
        class_names=class_names,
    )


def _warnings(estimate: Estimate, runs: int) -> Iterator[str]:
    output, total = estimate.output, len(estimate.recordings)
    if runs > 1:
        yield f"This is run {output.run} of {runs}. Choose another with --run."
    if estimate.seen:
        yield (
            f"The model was trained or validated on {len(estimate.seen)} of these {total} "
            "recordings, so the results flatter it."
        )
    elif output.validated_on_test:
        yield "The stopping epoch was chosen on the test data, so the results flatter the model."
    if not estimate.scored.is_whole:
        yield "Detections in time that is unchecked or marked unsure are neither scored nor shown."
    if absent := total - len(estimate.output_names):
        yield f"There is no output for {absent} of {total} recordings. Their events are misses."
    if unlabelled := len(output.recordings) - len(estimate.output_names):
        yield f"Recordings that are not annotated ({unlabelled}) are left out."
