"""Pair outputs with the reference: which recordings are scored, and under which names."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.frames import to_events
from sedtool.core.labels import Labels
from sedtool.core.movement import as_events
from sedtool.core.partial_labels import warn_if_stopping_early, without_guesses
from sedtool.core.system_output import Reference, SystemOutput
from sedtool.core.wording import first_few
from sedtool.evaluation.classes import shared_classes
from sedtool.evaluation.trial import Estimate, Trial
from sedtool.io.annotations.checked_time import with_checked_time
from sedtool.io.annotations.plausibility import check_labels, check_plausible
from sedtool.io.names import match_names, rename_recordings
from sedtool.io.scoring.inputs import ScoringInputs
from sedtool.io.scoring.references import reference_of
from sedtool.metrics.scored_time import ScoredTime
from sedtool.metrics.segment import last_offsets

log = logging.getLogger(__name__)


def make_trials(
    inputs: ScoringInputs, *, fold: int | None = None, allow_seen: bool = False
) -> list[list[Trial]]:
    """For each system, a trial for each of its runs. All share the reference and the classes."""
    outputs = [output for runs in inputs.systems for output in runs]
    reference = inputs.reference or _stored_reference(outputs, inputs)
    table, class_names = shared_classes(reference, outputs, inputs.classes, inputs.label_options)
    reference = _as_checked(replace(reference, table=table), outputs[0], inputs)
    trials = [
        _trial(reference, output, names, inputs, fold)
        for output, names in zip(outputs, class_names, strict=True)
    ]
    for estimate in (trial.estimate for trial in trials):
        if estimate.seen and not allow_seen:
            raise InputError(
                f"{estimate.output.source}: the model trained or validated on "
                f"{first_few(estimate.seen)}; score other recordings, or accept an optimistic "
                "result with --allow-seen"
            )
    remaining = iter(_with_shared_durations(trials))
    return [[next(remaining) for _ in runs] for runs in inputs.systems]


def _as_checked(reference: Reference, output: SystemOutput, inputs: ScoringInputs) -> Reference:
    """The reference with its `labels`, which are checked as the user has said."""
    table, checked = reference.table, inputs.checked
    events = table if isinstance(table, EventTable) else as_events(table)
    labels = replace(reference.labels or Labels(reference.source, events), events=events)
    if checked is None:
        return replace(reference, labels=labels)
    if isinstance(checked, EventTable):
        if reference.unnamed and len(checked.recordings) == 1:
            checked = replace(checked, recordings=table.recordings)
        checked = rename_recordings(checked, table.recordings, where="--checked")
        if new := sorted(set(checked.recordings) - set(table.recordings)):
            found = match_names(new, output.recordings + output.left_out, where="--checked")
            checked = checked.with_recording_names(found)
    (labels,) = with_checked_time([labels], checked)
    if isinstance(table, EventTable):
        return replace(reference, table=labels.events, labels=labels)
    table = table.reindex(recordings=labels.events.recordings)
    scored = ScoredTime.of(labels, table.recordings, table.classes)
    return replace(reference, table=scored.cut(table), labels=labels)


def _stored_reference(outputs: Sequence[SystemOutput], inputs: ScoringInputs) -> Reference:
    """The labels stored in probabilities files. Files that share a recording must agree on it."""
    carried = {path: labels for output in outputs for path, labels in output.references.items()}
    tables = {path: labels.events for path, labels in carried.items()}
    source = outputs[0].source
    if not any(table.recordings for table in tables.values()):
        if outputs[0].left_out and not outputs[0].recordings:
            raise InputError(f"{source}: the model has seen every recording; use other ones")
        raise UsageError(f"{source}: carries no references; give them with --reference")

    first_in: dict[str, str] = {}  # For each recording, the path of the first file that has it.
    parts = []
    for path, table in tables.items():
        new = [name for name in table.recordings if name not in first_in]
        for other in {first_in[name] for name in table.recordings if name in first_in}:
            shared = [name for name in table.recordings if first_in.get(name) == other]
            if differing := _rows(table, shared) ^ _rows(tables[other], shared):
                raise InputError(
                    f"{path}: has other references for {min(differing)[0]} than {other}; "
                    "choose with --reference"
                )
        first_in |= dict.fromkeys(new, path)
        parts.append(carried[path].for_recordings(new))
    labels = Labels.concatenate(parts, source=next(iter(tables)))
    if labels.guessed and inputs.checked is None:
        log.warning(
            "%s: the labels seem to stop early, but all of the audio is scored; if nobody checked "
            "the rest, give --checked span",
            source,
        )
    return reference_of(without_guesses(labels), replace(inputs.label_options, exact=True))


def _rows(table: EventTable, recordings: Sequence[str]) -> set[tuple[str, float, float, str]]:
    events = table.reindex(recordings=recordings)
    names = [recordings[index] for index in events.recording.tolist()]
    labels = [events.classes[index] for index in events.label.tolist()]
    return set(zip(names, events.onset.tolist(), events.offset.tolist(), labels, strict=True))


def _trial(
    reference: Reference,
    output: SystemOutput,
    class_names: Mapping[str, str],
    inputs: ScoringInputs,
    fold: int | None,
) -> Trial:
    """One output beside the reference, over the reference's recordings that are to be scored."""
    names = _output_names(reference, output, carried=inputs.reference is None)
    left_out = set(output.left_out)
    recordings = [name for name in reference.table.recordings if names.get(name) not in left_out]
    folds = dict(reference.folds)
    for name, output_name in names.items():
        if (each := output.predictions.get(output_name)) and each.recording.fold is not None:
            folds[name] = each.recording.fold
    if fold is not None:
        recordings = _in_fold(recordings, folds, fold, reference.source)
    if not recordings:
        raise InputError(f"{reference.source}: has no recording to score; check the reference")
    if missing := [name for name in recordings if name not in names]:
        log.warning(
            "%s: has no output for %d of %d recordings (%s); their events count as misses",
            *(output.source, len(missing), len(recordings), first_few(missing)),
        )

    table = reference.table.reindex(recordings=recordings)
    estimate = Estimate(
        output=output,
        recordings=table.recordings,
        classes=table.classes,
        output_names={name: names[name] for name in recordings if name in names},
        class_names=class_names,
    )
    durations = _durations(replace(reference, table=table), estimate, inputs.durations)
    assert reference.labels is not None
    labels = reference.labels
    # `extract` has judged the labels that probabilities carry.
    if durations is not None and inputs.reference and inputs.checked is None:
        warn_if_stopping_early(labels, dict(zip(recordings, durations.tolist(), strict=True)))
    return Trial(
        reference=table,
        labels=labels,
        estimate=replace(estimate, scored=ScoredTime.of(labels, recordings, table.classes)),
        durations=durations,
        folds={name: folds[name] for name in recordings if name in folds},
    )


def _output_names(reference: Reference, output: SystemOutput, *, carried: bool) -> dict[str, str]:
    """The output's name for each of the reference's recordings that it covers or has left out."""
    known, names = set(reference.table.recordings), output.recordings + output.left_out
    if carried and output.run is not None:
        if unlabelled := [name for name in output.recordings if name not in known]:
            log.info(
                "%s: %s not annotated, and so not scored", output.source, first_few(unlabelled)
            )
        return {name: name for name in names if name in known}

    # A whole path tells a recording from another that has the same name in another folder.
    paths = {name: each.recording.path for name, each in output.predictions.items()}
    by_path = {name if name in known else paths.get(name) or name: name for name in names}
    matches = match_names(
        reference.table.recordings, by_path, where=output.source, beside=reference.source
    )
    found = {name: by_path[path] for name, path in matches.items()}
    matched = set(found.values())
    if unknown := [name for name in output.recordings if name not in matched]:
        if len(known) == len(names) == 1 and (reference.unnamed or output.unnamed):
            return {known.pop(): names[0]}
        if reference.labels and reference.labels.checked is not None and found:
            log.info("%s: %s not checked, and so not scored", output.source, first_few(unknown))
        elif output.classes or not output.unnamed:  # An empty file is about no recording.
            raise InputError(
                f"{output.source}: has estimates for {first_few(unknown)}, but {reference.source} "
                "has no such recording; add it there, with its name alone if it has no events"
            )
    return found


def _in_fold(names: list[str], folds: Mapping[str, int], fold: int, source: str) -> list[str]:
    present = sorted({folds[name] for name in names if name in folds})
    if fold not in present:
        remedy = f"choose from {', '.join(map(str, present))}" if present else "add a fold column"
        raise UsageError(f"{source}: has no fold {fold}; {remedy}")
    return [name for name in names if folds.get(name) == fold]


def _durations(
    reference: Reference, estimate: Estimate, listed: Mapping[str, float] | None
) -> np.ndarray | None:
    """Each recording's seconds, as `listed` or as the probabilities say. The events must fit."""
    names, tracks = estimate.recordings, {n: p.activity for n, p in estimate.predictions.items()}
    known = {name: track.duration for name, track in tracks.items() if track.listed_edges is None}
    if listed is not None:
        matches = match_names(names, listed, where="--durations")
        if absent := [name for name in names if name not in matches]:
            raise InputError(
                f"--durations: the table has no duration for {first_few(absent)}; add it"
            )
        known = {name: listed[match] for name, match in matches.items()}
    events = to_events(reference.table)
    assert reference.labels is not None
    check_labels(replace(reference.labels, events=events), known, where=reference.source)
    if not known and not estimate.output.predictions:
        return None
    if len(estimate.output.tables) == 1:
        check_plausible(estimate.events, known, where=estimate.output.source)
    # Score tables that stop early must not cut reference events off.
    ends = {name: track.edges[-1] for name, track in tracks.items() if name not in known}
    annotated = zip(names, last_offsets(events).tolist(), strict=True)
    return np.array([known.get(name, max(ends.get(name, 0), last)) for name, last in annotated])


def _with_shared_durations(trials: list[Trial]) -> list[Trial]:
    """The trials, where event tables take the durations of the probabilities beside them."""
    if len({trial.durations is None for trial in trials}) == 1:
        return trials
    known = {
        name: seconds
        for trial in trials
        if trial.durations is not None
        for name, seconds in zip(trial.reference.recordings, trial.durations, strict=True)
    }

    def with_durations(trial: Trial) -> Trial:
        last = last_offsets(trial.reference_events, *trial.estimate.operating_points())
        ends = zip(trial.reference.recordings, last, strict=True)
        return replace(trial, durations=np.array([known.get(name, end) for name, end in ends]))

    return [with_durations(trial) if trial.durations is None else trial for trial in trials]
