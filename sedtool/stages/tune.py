"""From a model and its out-of-fold probabilities to a model with tuned detection settings."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError, UsageError, choose
from sedtool.core.events import EventTable
from sedtool.core.paths import Paths, as_paths
from sedtool.core.recording import Recording
from sedtool.detection.stored import Scored, runs_in, scored_recordings
from sedtool.evaluation.catalogue import METRICS, Settings
from sedtool.inference.ensemble import Ensemble
from sedtool.inference.models import load_models
from sedtool.io.names import some
from sedtool.io.store import features, model, probabilities
from sedtool.io.store.model import Member, Model, write_model
from sedtool.io.store.probabilities import ProbabilitiesFile
from sedtool.io.store.workspace import Target, digest_of
from sedtool.stages.inputs import by_kind, provenance
from sedtool.stages.predict import predict
from sedtool.tuning.detection_settings import (
    TUNABLE,
    Bench,
    Choice,
    applied,
    candidates,
    choose_candidates,
)

log = logging.getLogger(__name__)

PARTS_WITHOUT_FOLDS = 4
UNITS_A_PART = 32  # Recordings are resampled in so many bundles, which bounds the memory.


def tune(
    paths: Paths,
    *,
    models: Paths | None = None,
    metric: str = "segment",
    figure: str | None = None,
    segment: float = Settings.segment,
    collar: float = Settings.collar,
    output: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
) -> Path:
    """Write a copy of a model with each class's threshold and filters tuned, and return its path.

    `paths` hold the model, and labelled features or the model's probabilities for them. No member
    is tuned on recordings that it is later scored on. `figure` defaults to the F-measure or, for
    the metric "seld", to its score.
    """
    options = {"segment": segment, "collar": collar}
    figures = choose(TUNABLE, metric, "metric")
    figure = choose({name: name for name in figures}, figure or figures[0], f"figure of {metric}")
    for name in options.keys() - set(METRICS[metric].options):
        if options[name] != getattr(Settings, name):
            raise UsageError(f"--{name} has no effect on --metric {metric}; drop it")
    settings = Settings(segment=segment, collar=collar)
    given = by_kind(paths, model.KIND, probabilities.KIND, features.KIND)
    model_paths = as_paths([*by_kind(models or [], model.KIND)[model.KIND], *given[model.KIND]])
    if not model_paths or not (given[probabilities.KIND] or given[features.KIND]):
        raise UsageError("give a model, and labelled features or its probabilities for them")
    source = load_models(model_paths)
    score_paths = given[probabilities.KIND] or [
        predict(given[features.KIND], models=model_paths, jobs=jobs)
    ]
    files = [ProbabilitiesFile(path) for path in score_paths]
    bench = Bench(*_annotated(files, source, located=metric == "seld"), metric, settings)

    target = Target.plan(
        output,
        name=f"{model_paths[0].stem.rpartition('-')[0] or model_paths[0].stem}-tuned",
        digest=digest_of(source.digest, sorted(f.digest for f in files), metric, figure, settings),
        inputs=[*model_paths, *score_paths, *given[features.KIND]],
        force=force,
    )

    def write(draft: Path) -> None:
        tuned, held_out = _tuned(source, bench, figure, jobs)
        facts = {"models": model_paths, "metric": metric, "figure": figure} | held_out
        made = source.provenance | provenance("tune", **facts)
        write_model(draft, replace(tuned, provenance=made, digest=target.digest))

    return target.make(write)


def _annotated(
    files: Sequence[ProbabilitiesFile], source: Model, *, located: bool
) -> tuple[list[Scored], EventTable]:
    """Each run's annotated recordings, and their references, under a number each."""
    histories = [member.info.history for member in source.members]
    for file in files:
        own = all(curve.history in histories for curve in file.info.curves)
        if not own or file.info.classes != source.classes:
            raise InputError(f"{file.path}: comes from another model; give the one that made it")
    runs = runs_in(files)
    events = {name: own for f in files for name, own in f.references.by_recording().items()}
    scored = [
        s for run in runs for s in scored_recordings(files, run) if s.recording.name in events
    ]
    if not any(len(events[each.recording.name]) for each in scored):
        raise InputError(f"{files[0].path}: has no labelled events; predict on labelled features")
    if seen := [each.recording.name for each in scored if each.seen]:
        raise InputError(
            f"{files[0].path}: the model trained or validated on {some(seen)}; "
            "tune on recordings that it has not seen"
        )
    tables = [
        replace(own, recordings=(str(number),), recording=np.zeros_like(own.recording))
        for number, own in enumerate(events[each.recording.name] for each in scored)
    ]
    references = EventTable.concatenate(tables)
    scored = [
        replace(
            each,
            recording=replace(each.recording, name=name),
            directions=each.directions if located else None,
        )
        for name, each in zip(references.recordings, scored, strict=True)
    ]
    classes = tuple(dict.fromkeys(source.classes + references.classes))
    return scored, references.reindex(classes=classes)


def _tuned(
    source: Model, bench: Bench, figure: str, jobs: int | None
) -> tuple[Model, dict[str, float]]:
    """The model, and the figure before and after on recordings that were not tuned on."""
    recordings = [each.recording for each in bench.scored]
    saw = np.array([[m.info.saw(r.fingerprint) for m in source.members] for r in recordings])
    parts, numbers = _parts(recordings)
    keys = np.column_stack([saw, parts, numbers // PARTS_WITHOUT_FOLDS % UNITS_A_PART])
    units = np.unique(keys, axis=0, return_inverse=True)[1]
    tried = candidates(bench.scored[0].grid, bench.scored[0].settings)
    counts = bench.counts(tried, units, jobs)

    def best(usable: np.ndarray) -> Choice:
        shared, own = choose_candidates(counts[..., np.unique(units[usable])], figure)
        by_class = zip(source.classes, own, strict=False)
        return {"*": tried[shared]} | {label: tried[number] for label, number in by_class}

    # Recordings that no member had seen serve them all, and count as seen from now on.
    fresh = saw.sum(axis=1) == 0
    spent = {recording.fingerprint for recording, new in zip(recordings, fresh, strict=True) if new}
    members = [
        _retuned(member, best(usable), spent) if (usable := known | fresh).any() else member
        for member, known in zip(source.members, saw.T, strict=True)
    ]
    choice, ensemble = best(np.ones(len(recordings), bool)), Ensemble(source)
    for label in source.classes:
        log.info(
            "%s: threshold %g, median %g s, max gap %g s, min duration %g s, min score %g",
            label,
            *choice.get(label, choice["*"]),
        )
    overall = applied(ensemble.detection(ensemble.everyone), choice)
    return replace(source, members=members, detection=overall), _report(bench, figure, parts, best)


def _retuned(member: Member, choice: Choice, spent: set[str]) -> Member:
    info = member.info
    detection, validated_on = applied(info.detection, choice), info.validated_on | spent
    return replace(member, info=replace(info, detection=detection, validated_on=validated_on))


def _parts(recordings: Sequence[Recording]) -> tuple[np.ndarray, np.ndarray]:
    """Each recording's fold, or one dealt to it, and a number that its copies share."""
    numbers = np.unique([r.fingerprint for r in recordings], return_inverse=True)[1]
    folds = np.array([-1 if r.fold is None else r.fold for r in recordings])
    return folds if len(set(folds)) > 1 else numbers % PARTS_WITHOUT_FOLDS, numbers


def _report(
    bench: Bench, figure: str, parts: np.ndarray, best: Callable[[np.ndarray], Choice]
) -> dict[str, float]:
    if len(set(parts)) < 2:
        log.info("one recording is too few to tell what tuning gains")
        return {}
    without = cache(lambda part: best(parts != part))
    before, after = bench.figure(figure), bench.figure(figure, list(map(without, parts.tolist())))
    log.info(
        "%s %s: %.3f before, %.3f after; each of %d folds is scored with settings from the others",
        *(bench.metric, figure, before, after, len(set(parts))),
    )
    return {"before": before, "after": after}
