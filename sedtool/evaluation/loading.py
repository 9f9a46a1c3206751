"""From paths to trials: which recordings are scored, and under which names."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.frames import to_events
from sedtool.core.labels import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, Source, as_list
from sedtool.evaluation.classes import class_list, shared_classes
from sedtool.evaluation.outputs import Output, read_outputs
from sedtool.evaluation.reference import Reference, carried_reference, read_reference
from sedtool.evaluation.trial import Trial
from sedtool.io.annotations.durations import read_durations
from sedtool.io.annotations.frame_files import LAYOUTS
from sedtool.io.annotations.reading import label_inputs
from sedtool.io.names import match_names, some
from sedtool.metrics.segment import last_offsets

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """What goes with the estimates. Our own probabilities need none of it."""

    reference: Source | None = None
    durations: Source | None = None
    classes: str | Path | Sequence[str] | None = None
    fold: int | None = None
    run: int | None = None
    allow_seen: bool = False
    label_options: LabelOptions = DEFAULTS
    detection: Mapping[str, Any] = field(default_factory=dict)  # See `DetectionOptions`.

    @property
    def layout(self) -> str | None:
        """A format that is about the frame files among the inputs. The rest may be tables."""
        return self.label_options.format if self.label_options.format in LAYOUTS else None

    @property
    def table_options(self) -> LabelOptions:
        return replace(self.label_options, format=None) if self.layout else self.label_options

    def outputs(
        self,
        paths: Paths,
        truth: EventTable | FrameTable | None = None,
        *,
        operating_points: bool = False,
    ) -> list[Output]:
        return read_outputs(
            [Path(path) for path in as_list(paths)],
            run=self.run,
            options=self.table_options,
            detection={name: value for name, value in self.detection.items() if value is not None},
            layout=self.layout,
            truth=truth,
            operating_points=operating_points,
        )

    def files(self, *systems: Paths) -> Iterator[Path]:
        """Every file that is read, none of which an output may replace."""
        yield from map(Path, filter(None, [self.detection.get("long")]))
        tables = [path for path in (self.reference, self.durations, self.classes) if path]
        for paths in (*systems, *(path for path in tables if not isinstance(path, list | tuple))):
            if not (isinstance(paths, str) and "," in paths):
                yield from label_inputs(paths, self.label_options)


def load_trials(
    systems: Sequence[Paths], inputs: Inputs, *, operating_points: bool = False
) -> list[list[Trial]]:
    """For each system's paths, a trial for each of its runs. All share one reference.

    With `operating_points`, tables that cover the same recordings are taken as thresholds.
    """
    options, reference = inputs.table_options, None
    if inputs.reference is not None:
        reference = read_reference(Path(inputs.reference), options, inputs.layout)
    given = reference.table if reference else None
    outputs = [inputs.outputs(paths, given, operating_points=operating_points) for paths in systems]
    runs = [output for own in outputs for output in own]
    reference = reference or _carried(runs, options)
    truth, labels = shared_classes(reference, runs, class_list(inputs.classes), options)
    durations = read_durations(Path(inputs.durations), options) if inputs.durations else None
    trials = [
        _trial(replace(reference, table=truth), output, own, durations, inputs)
        for output, own in zip(runs, labels, strict=True)
    ]
    remaining = iter(_with_shared_durations(trials))
    return [[next(remaining) for _ in own] for own in outputs]


def _with_shared_durations(trials: list[Trial]) -> list[Trial]:
    """Events are scored over the same time as the probabilities that they are compared with."""
    timed = [(t.truth.recordings, t.durations) for t in trials if t.durations is not None]
    if len(timed) in (0, len(trials)):
        return trials
    known = {
        name: own for names, seconds in timed for name, own in zip(names, seconds, strict=True)
    }

    def with_durations(trial: Trial) -> Trial:
        ends = zip(
            trial.truth.recordings, last_offsets(trial.reference, *trial.points()), strict=True
        )
        return replace(trial, durations=np.array([known.get(name, last) for name, last in ends]))

    return [with_durations(trial) if trial.durations is None else trial for trial in trials]


def _carried(outputs: Sequence[Output], options: LabelOptions) -> Reference:
    tables = {path: table for each in outputs for path, table in each.references}
    if any(table.recordings for table in tables.values()):
        return carried_reference(list(tables.items()), replace(options, exact=True))
    if outputs[0].left_out and not outputs[0].recordings:
        raise InputError(f"{outputs[0].where}: the model has seen every recording; use other ones")
    raise UsageError(f"{outputs[0].where}: carries no references; give them with --reference")


def _trial(
    reference: Reference,
    output: Output,
    labels: Mapping[str, str],
    durations: Mapping[str, float] | None,
    inputs: Inputs,
) -> Trial:
    names = _names(reference, output, carried=inputs.reference is None)
    skipped = set(output.left_out)
    left_out = {name for name, own in names.items() if own in skipped}
    folds = dict(reference.folds)
    folds |= {name: output.folds[own] for name, own in names.items() if own in output.folds}
    recordings = [name for name in reference.table.recordings if name not in left_out]
    if inputs.fold is not None:
        recordings = _in_fold(recordings, folds, inputs.fold, reference.where)
    if not recordings:
        raise InputError(f"{reference.where}: has no recording to score; check the reference")
    names = {name: names[name] for name in recordings if name in names}
    if missing := [name for name in recordings if name not in names]:
        log.warning(
            "%s: has no output for %d of %d recordings (%s); their events count as misses",
            *(output.where, len(missing), len(recordings), some(missing)),
        )

    truth = reference.table.reindex(recordings=recordings)
    trial = Trial(
        truth=truth,
        output=output,
        names=names,
        labels=labels,
        durations=_listed(durations, truth, inputs)
        if durations is not None
        else _own(output, truth, names),
        folds={name: folds[name] for name in recordings if name in folds},
    )
    if trial.seen and not inputs.allow_seen:
        raise InputError(
            f"{output.where}: the model trained or validated on {some(trial.seen)}; "
            "score other recordings, or accept a flattering result with --allow-seen"
        )
    return trial


def _names(reference: Reference, output: Output, *, carried: bool) -> dict[str, str]:
    """The output's name for each of the reference's recordings that it scored or left out."""
    known, own = reference.table.recordings, output.recordings + output.left_out
    if carried and output.run is not None:
        annotated = set(known)
        matches = {name: name for name in own if name in annotated}
    else:
        matches = match_names(own, known, where=output.where)
    if unknown := [name for name in output.recordings if name not in matches]:
        if len(known) == len(own) == 1 and (reference.unnamed or output.unnamed):
            return {known[0]: own[0]}
        if carried and output.run is not None:
            log.info("%s: %s not annotated, and so not scored", output.where, some(unknown))
        elif output.classes or not output.unnamed:  # An empty file is about no recording.
            raise InputError(
                f"{output.where}: has estimates for {some(unknown)}, but {reference.where} has "
                "no such recording; add it there, with its name alone if it has no events"
            )
    return {name: own for own, name in matches.items()}


def _in_fold(names: list[str], folds: Mapping[str, int], fold: int, where: str) -> list[str]:
    present = sorted({folds[name] for name in names if name in folds})
    if fold not in present:
        remedy = f"choose from {', '.join(map(str, present))}" if present else "add a fold column"
        raise UsageError(f"{where}: has no fold {fold}; {remedy}")
    return [name for name in names if folds.get(name) == fold]


def _listed(
    durations: Mapping[str, float], truth: EventTable | FrameTable, inputs: Inputs
) -> np.ndarray:
    names = match_names(truth.recordings, durations, where=str(inputs.durations))
    if absent := [name for name in truth.recordings if name not in names]:
        raise InputError(f"{inputs.durations}: has no duration for {some(absent)}; add it")
    return np.array([durations[names[name]] for name in truth.recordings])


def _own(
    output: Output, truth: EventTable | FrameTable, names: Mapping[str, str]
) -> np.ndarray | None:
    """The audio's length where it is known. Scores that stop early must not cut references off."""
    if output.scores is None:
        return None
    annotated = zip(truth.recordings, last_offsets(to_events(truth)).tolist(), strict=True)
    own = ((names.get(name, ""), last) for name, last in annotated)
    return np.array([output.durations.get(n, max(output.ends.get(n, 0), last)) for n, last in own])
