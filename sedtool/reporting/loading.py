"""From a user's paths to results: as `evaluate` reads them, but the reference is optional."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.labels import LabelOptions
from sedtool.detection.stored import Scored, scored_recordings
from sedtool.evaluation.classes import class_names
from sedtool.evaluation.loading import Inputs, load_trials
from sedtool.evaluation.trial import Trial
from sedtool.io.datasets import find_recordings
from sedtool.io.names import AUDIO_SUFFIXES, match_names, some, suffix
from sedtool.io.signature import is_hdf5
from sedtool.io.store.probabilities import ProbabilitiesFile
from sedtool.reporting.results import Results


def load_results(
    paths: Sequence[Path],
    inputs: Inputs,
    *,
    audio: str | Path | None,
    judged: bool = True,
    about: str | None = None,
) -> Results:
    """References in the probabilities are used if `judged`, and if they cover recording `about`."""
    if not paths:
        raise UsageError("no input; give probabilities or an event table")
    files = [ProbabilitiesFile(path) for path in paths if is_hdf5(path)]
    known = [name for file in files for name in file.references.recordings]
    carried = judged and bool(match_names([about], known) if about else known)
    annotated = carried or inputs.reference is not None
    trials = load_trials([paths], inputs)[0] if annotated else _without_reference(paths, inputs)
    trial, run = trials[0], trials[0].output.run
    if not trial.truth.recordings:
        raise InputError(f"{trial.output.where}: names no recording; give one with results")

    stored = {}
    if run is not None:
        stored = {s.recording.name: s for s in scored_recordings(files, run, inputs.detection)}
    scored = {name: stored[own] for name, own in trial.names.items() if own in stored}
    places = [*paths, *([Path(inputs.reference)] if inputs.reference else [])]
    curves = {(c.role, c.fold): c for file in files for c in file.info.curves if c.run == run}
    return Results(
        trial=trial,
        annotated=annotated,
        paths=_in_folder(trial, Path(audio)) if audio else _nearby(trial, scored, places),
        scored=scored,
        curves=tuple(curves.values()),
        notes=tuple(_caveats(trials)),
    )


def one_recording(results: Results, wanted: str | None) -> Results:
    """The results of the recording that the user named, or of the only one."""
    names = results.recordings
    if wanted is None and len(names) > 1:
        raise UsageError(f"the input holds {some(names)}; choose one with --recording")
    name = names[0] if wanted is None else match_names([wanted], names).get(wanted)
    if name is None:
        raise UsageError(f"no recording is named {wanted!r}; choose from {some(names)}")
    trial = results.trial
    own = {name: trial.names[name]} if name in trial.names else {}
    truth = trial.truth.reindex(recordings=[name])
    return replace(results, trial=replace(trial, truth=truth, names=own, durations=None))


def _without_reference(paths: Sequence[Path], inputs: Inputs) -> list[Trial]:
    outputs = inputs.outputs(paths)
    # Label files were renamed and selected as they were read.
    rules = inputs.label_options if outputs[0].scores else LabelOptions(exact=True)
    labels = class_names(outputs[0].classes, rules, (), outputs[0].where)
    nothing = EventTable.of({}).reindex(classes=list(dict.fromkeys(labels.values())))
    return [
        Trial(
            truth=nothing.reindex(recordings=output.recordings),
            output=output,
            names={name: name for name in output.recordings},
            labels=labels,
            durations=None,
            folds={},
        )
        for output in outputs
    ]


def _in_folder(trial: Trial, folder: Path) -> dict[str, str]:
    found = {recording.name: recording.path for recording in find_recordings([folder])}
    names = trial.truth.recordings
    if trial.output.unnamed and len(names) == len(found) == 1:
        return dict(zip(names, found.values(), strict=True))
    if matches := match_names(names, found, where=str(folder)):
        return {name: found[match] for name, match in matches.items()}
    raise InputError(f"{folder}: holds none of {some(names)}; give --audio the recordings' folder")


def _nearby(trial: Trial, scored: Mapping[str, Scored], places: Sequence[Path]) -> dict[str, str]:
    """Where the audio was when it was scored, or where its name leads from here or a table."""
    folders = dict.fromkeys([Path(), *(p if p.is_dir() else p.parent for p in places)])

    def candidates(name: str) -> Iterator[Path]:
        if name in scored:
            yield Path(scored[name].recording.path)
        yield from (folder / own for folder in folders for own in (trial.names.get(name, ""), name))

    found = (
        (name, next((p for p in candidates(name) if _is_audio(p)), None))
        for name in trial.truth.recordings
    )
    return {name: str(path) for name, path in found if path}


def _is_audio(path: Path) -> bool:
    return suffix(path.name) in AUDIO_SUFFIXES and path.is_file()


def _caveats(trials: Sequence[Trial]) -> Iterator[str]:
    trial, output = trials[0], trials[0].output
    total = len(trial.truth.recordings)
    if len(trials) > 1:
        yield f"This is run {output.run} of {len(trials)}. Choose another with --run."
    if trial.seen:
        yield (
            f"The model was trained or validated on {len(trial.seen)} of these {total} "
            "recordings, so the results flatter it."
        )
    elif output.validated_on_test:
        yield "The stopping epoch was chosen on the test data, so the results flatter the model."
    if absent := total - len(trial.names):
        yield f"There is no output for {absent} of {total} recordings. Their events are misses."
    if unlabelled := len(output.recordings) - len(trial.names):
        yield f"Recordings that are not annotated ({unlabelled}) are left out."
