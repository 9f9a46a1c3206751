"""Give each member of a model the detection settings that are best on the other folds."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.core.system_output import Prediction, SystemOutput
from sedtool.core.wording import first_few, option_name
from sedtool.inference.ensemble import Ensemble
from sedtool.io.annotations.plausibility import check_plausible
from sedtool.io.store.model import Member, Model
from sedtool.metrics.scored_time import ScoredTime
from sedtool.tuning.detection_settings import (
    Choice,
    Objective,
    TuningSet,
    candidates,
    choose_candidates,
    with_choice,
)

log = logging.getLogger(__name__)

FOLDS_TO_DEAL = 4  # for recordings that have no folds of their own
UNITS_PER_FOLD = 32  # Recordings are resampled in this many bundles, which bounds the memory.


def check_made_by(model: Model, output: SystemOutput) -> None:
    """Refuse probabilities of another model, which its classes or training curves give away."""
    histories = [member.info.history for member in model.members]
    same_training = all(curve.history in histories for curve in output.training_curves)
    if not same_training or output.classes != model.classes:
        raise InputError(f"{output.source}: comes from another model; give the one that made it")


def tuning_set(runs: Sequence[SystemOutput], model: Model, objective: Objective) -> TuningSet:
    """The annotated recordings of every run of `model`, none of which it may have seen."""
    source = runs[0].source
    for output in runs:
        check_made_by(model, output)
    carried = {path: labels for output in runs for path, labels in output.references.items()}
    events = {
        n: rows for each in carried.values() for n, rows in each.events.by_recording().items()
    }
    labels = Labels.concatenate(list(carried.values()), source=source)
    annotated = [p for run in runs for name, p in run.predictions.items() if name in events]
    if not any(len(events[each.recording.name]) for each in annotated):
        raise InputError(
            f"{source}: has no labelled events with times; predict on features that do"
        )
    if seen := [each.recording.name for each in annotated if each.seen]:
        raise InputError(
            f"{source}: the model trained or validated on {first_few(seen)}; "
            "tune on recordings that it has not seen"
        )
    durations = {each.recording.name: each.activity.duration for each in annotated}
    check_plausible(labels.events, durations, where=source)

    # A recording comes once for each run, so each copy is named by its number.
    references = EventTable.concatenate(
        [
            rows.as_recording(str(number))
            for number, rows in enumerate(events[each.recording.name] for each in annotated)
        ]
    )
    kinds = (
        ("activity", "guide", "direction") if objective.needs_directions else ("activity", "guide")
    )
    predictions = [
        Prediction(
            replace(each.recording, name=name),
            {kind: track for kind, track in each.tracks.items() if kind in kinds},
            each.settings,
        )
        for name, each in zip(references.recordings, annotated, strict=True)
    ]
    classes = tuple(dict.fromkeys(model.classes + references.classes))
    copies = [] if labels.is_complete else _by_copy(labels, annotated)
    labels = Labels.concatenate([Labels(source, references), *copies], source=source)
    scored = ScoredTime.of(labels, references.recordings, classes)
    silenced = [scored.silenced(each, each.recording.name) for each in predictions]
    return TuningSet(silenced, references.reindex(classes=classes), objective, labels)


def _by_copy(labels: Labels, predictions: Sequence[Prediction]) -> list[Labels]:
    """The labels of the predictions' recordings, which are named by their positions."""
    copies: defaultdict[int, dict[str, str]] = defaultdict(dict)
    count = Counter[str]()
    for position, name in enumerate(each.recording.name for each in predictions):
        copies[count[name]][name] = str(position)
        count[name] += 1
    return [labels.for_recordings([*new]).with_recording_names(new) for new in copies.values()]


def tuned_model(model: Model, data: TuningSet, jobs: int | None) -> tuple[Model, dict[str, float]]:
    """The tuned model, and its cross-validated score "before" and "after" tuning."""
    recordings = [each.recording for each in data.predictions]
    saw = np.array([[m.info.saw(r.origin) for m in model.members] for r in recordings])
    folds, numbers = _folds(recordings)
    keys = np.column_stack([saw, folds, numbers // FOLDS_TO_DEAL % UNITS_PER_FOLD])
    units = np.unique(keys, axis=0, return_inverse=True)[1]
    tried = candidates(data.predictions[0].activity.grid, data.predictions[0].settings)
    counts = data.counts(tried, units, jobs)

    def best_on(usable: np.ndarray) -> Choice:
        usable_counts = counts[..., np.unique(units[usable])]
        shared, by_class = choose_candidates(usable_counts, data.objective.figure)
        named = zip(model.classes, by_class, strict=False)
        return {"*": tried[shared]} | {label: tried[number] for label, number in named}

    # Recordings that no member had seen serve them all, and count as seen from now on.
    unseen = saw.sum(axis=1) == 0
    used_up = {recordings[index].origin for index in np.flatnonzero(unseen)}
    members = [
        _retuned(member, best_on(usable), used_up) if (usable := known | unseen).any() else member
        for member, known in zip(model.members, saw.T, strict=True)
    ]
    choice, ensemble = best_on(np.ones(len(recordings), bool)), Ensemble(model)
    for label in model.classes:
        values = choice.get(label, choice["*"]).items()
        flags = (f"{option_name(name)} {value:g}" for name, value in values)
        log.info("%s: %s", label, " ".join(flags))
    overall = with_choice(ensemble.detection(ensemble.for_new_audio), choice)
    if any(
        m.info.evaluation_only and not s.any() for m, s in zip(model.members, saw.T, strict=True)
    ):
        log.warning(
            "`predict | evaluate` on these features will still give the untuned score, since the "
            "held-out recordings chose the settings; score other recordings to see them in use"
        )
    return replace(model, members=members, detection=overall), _cross_validate(data, folds, best_on)


def _retuned(member: Member, choice: Choice, used_up: set[str]) -> Member:
    detection = with_choice(member.info.detection, choice)
    return member.with_info(detection=detection, validated_on=member.info.validated_on | used_up)


def _folds(recordings: Sequence[Recording]) -> tuple[np.ndarray, np.ndarray]:
    """Each recording's fold (or one dealt to it), and a number that is the same for its copies."""
    numbers = np.unique([r.origin for r in recordings], return_inverse=True)[1]
    folds = np.array([-1 if r.fold is None else r.fold for r in recordings])
    return folds if len(set(folds)) > 1 else numbers % FOLDS_TO_DEAL, numbers


def _cross_validate(
    data: TuningSet, folds: np.ndarray, best_on: Callable[[np.ndarray], Choice]
) -> dict[str, float]:
    if len(set(folds)) < 2:
        log.info("one recording is too few to tell what tuning gains")
        return {}
    best_without = cache(lambda fold: best_on(folds != fold))
    before, after = data.score(), data.score(list(map(best_without, folds.tolist())))
    log.info(
        "%s %s: %.3f before, %.3f after; each of %d folds is scored with settings from the others",
        *(data.objective.metric, data.objective.figure, before, after, len(set(folds))),
    )
    return {"before": before, "after": after}
