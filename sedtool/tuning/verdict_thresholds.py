"""Give a model the thresholds at which a random sample's verdicts show a chosen precision."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.settings import NUMERIC_SETTINGS, DetectionSettings
from sedtool.core.spans import overlaps
from sedtool.core.wording import first_few
from sedtool.detection.batches import detect_all
from sedtool.detection.options import DetectionOptions
from sedtool.detection.overrides import override
from sedtool.inference.ensemble import Ensemble
from sedtool.io.annotations.verdicts import RandomSample, random_sample, read_verdicts
from sedtool.io.names import match_names
from sedtool.io.signature import is_hdf5
from sedtool.io.store.model import Model
from sedtool.io.store.predictions import read_predictions
from sedtool.tuning.models import check_made_by
from sedtool.tuning.precision import (
    MIN_VERDICTS,
    PrecisionEstimate,
    correlation_within_recordings,
    estimate_precision,
)

log = logging.getLogger(__name__)

DRAW = "draw a sample with `sedtool review --order random`"
WIDE_MARGIN = 0.2
SCORE_DECIMALS = 4  # as the detector rounds an event's peak


def model_for_precision(
    model: Model,
    verdicts: Path,
    target: float,
    options: DetectionOptions,
    probabilities: Sequence[Path],
) -> tuple[Model, dict[str, PrecisionEstimate]]:
    """The model with a `min_score` for each class that reaches `target`, and those estimates.

    `options` are those that the review detected with. A higher frame threshold would split and
    shorten events, so only whole events are dropped, by their score.
    """
    if not 0 < target < 1:
        raise UsageError(f"--precision is {target:g}; give a share between 0 and 1, such as 0.9")
    if options.get("long") or options.get("smoothing"):
        raise UsageError("tune stores neither --long nor --smoothing; drop the option")
    ensemble = Ensemble(model)
    stored = ensemble.detection(ensemble.for_new_audio)
    reviewed = override(stored, options, model.classes)
    sample = _read_sample(verdicts, model.classes)
    if found := probabilities or _reviewed_files(sample, verdicts):
        _check_events(sample, reviewed, model, found)
    else:
        _check_scores(
            sample, reviewed, verdicts, guided=any(t.kind == "guide" for t in ensemble.tracks)
        )

    estimates = _estimates(sample, target)
    if not estimates:
        raise InputError(
            f"{verdicts}: shows a precision of {target:g} for no class; "
            "review more, from more recordings, or give a lower --precision"
        )
    lowest = {label: _lowest_peak(each.min_score) for label, each in estimates.items()}

    def tuned(old: DetectionSettings) -> DetectionSettings:
        return _with_classes(old, replace(reviewed, min_score=lowest), list(lowest), model.classes)

    members = [m.with_info(detection=tuned(m.info.detection)) for m in model.members]
    return replace(model, members=members, detection=tuned(stored)), estimates


def _read_sample(path: Path, classes: Sequence[str]) -> RandomSample:
    """The random verdicts on the model's classes. It says which classes have none, and why."""
    sample = random_sample(path)
    if not len(sample):
        raise InputError(
            f"{path}: has no random sample, and the best or the least certain detections "
            f"say nothing of the others; {DRAW}"
        )
    if sample.score is None:
        raise InputError(f"{path}: has random verdicts without a score; review probabilities")
    if unknown := [label for label in sample.classes if label not in classes]:
        log.warning("%s: the model has no class %s", path, first_few(unknown))
    judged = Counter(verdict.event_label for verdict in read_verdicts(path))
    unsampled = [label for label in classes if label not in sample.classes]
    for label in filter(judged.__contains__, unsampled):
        log.warning("%s: unchanged; its %d verdict(s) are no random sample", label, judged[label])
    if unjudged := [label for label in unsampled if label not in judged]:
        log.warning("%s: unchanged; there are no verdicts", first_few(unjudged))
    return sample.reindex(classes=[label for label in sample.classes if label in classes])


def _reviewed_files(sample: RandomSample, verdicts: Path) -> list[Path]:
    """The probabilities that the verdicts name, if they lie beside them or in this folder."""
    names = set(map(sample.sources.__getitem__, sample.classes))
    places = [folder / name for name in names for folder in (verdicts.parent, Path())]
    return [path for path in places if len(names) == 1 and path.is_file() and is_hdf5(path)][:1]


def _check_events(
    sample: RandomSample, settings: DetectionSettings, model: Model, paths: Sequence[Path]
) -> None:
    """Refuse unless the model made these probabilities, and the settings give the sample."""
    output = read_predictions(paths)[0]
    check_made_by(model, output)
    names = match_names(sample.recordings, output.recordings, where=output.source)
    if absent := [name for name in sample.recordings if name not in names]:
        raise InputError(f"{output.source}: lacks {first_few(absent)}; give all that was reviewed")
    predictions = [replace(output.predictions[n], settings=settings) for n in names.values()]
    if seen := sum(each.seen for each in predictions):
        log.warning(
            "the model was trained on %d of the sample's %d recordings; "
            "the precision on new ones may be lower",
            *(seen, len(predictions)),
        )
    sample = sample.with_recording_names(names)
    events = detect_all(predictions).events
    events = events.reindex(recordings=sample.recordings, classes=sample.classes)
    verdict, event, _ = overlaps(sample.class_spans(), events.class_spans())
    differences = np.abs(
        np.array([sample.onset, sample.offset, sample.score])[:, verdict]
        - np.array([events.onset, events.offset, events.score])[:, event]
    )
    # A reviewer may have dragged the edges of a yes or an unsure, but never those of a no.
    dragged = (differences[2] < 1e-6) & (sample.status[verdict] != "absent")
    same = (differences < 1e-6).all(axis=0)
    known = len(np.unique(verdict[same | dragged]))
    if known < 0.98 * len(sample) or (len(sample) and not same.any()):
        raise InputError(
            f"{output.source}: the model's settings give other events than were reviewed; give "
            "tune the detection options that `review` or `detect` had, and the model of that time"
        )


def _check_scores(
    sample: RandomSample, settings: DetectionSettings, verdicts: Path, *, guided: bool
) -> None:
    """Without the probabilities, refuse at least the scores that the settings cannot give."""
    lowest = settings.by_class("min_score", sample.classes)
    if not guided:  # A guide can lower the threshold to nothing.
        lowest = np.maximum(lowest, settings.by_class("threshold", sample.classes))
    if (np.asarray(sample.score) < lowest[sample.label] - 10**-SCORE_DECIMALS).any():
        raise InputError(
            f"{verdicts}: has lower scores than the model's settings give; "
            "give tune the detection options that `review` or `detect` had"
        )
    log.warning(
        "the sample is taken to come from this model and these settings; "
        "give the reviewed probabilities too, and that is checked"
    )


def _estimates(sample: RandomSample, target: float) -> dict[str, PrecisionEstimate]:
    """The estimate of each class that reaches `target`. Every class's outcome is logged."""
    samples = {label: sample.rows(sample.label == n) for n, label in enumerate(sample.classes)}
    enough = {label: rows for label, rows in samples.items() if len(rows) >= MIN_VERDICTS}
    correlation, reached = correlation_within_recordings(enough.values()), {}
    for label, rows in samples.items():
        if label not in enough:
            log.warning(
                "%s: unchanged; %d verdict(s) are too few, it takes %d",
                label,
                len(rows),
                MIN_VERDICTS,
            )
            continue
        found = estimate_precision(rows, target, correlation)
        figures = f"{found.precision:.2f} (90% interval {found.low:.2f} to {found.high:.2f})"
        basis = f"{found.yes} of {found.verdicts} verdicts in {found.recordings} recording(s)"
        if found.supports(target):
            reached[label] = found
            log.info(
                "%s: --min-score %g gives a precision of %s, and keeps %.0f%% of the correct "
                "detections; %s are yes",
                *(label, found.min_score, figures, 100 * found.true_share, basis),
            )
            if found.low < target - WIDE_MARGIN:
                log.warning("%s: the interval is wide; review more, from more recordings", label)
        elif found.precision >= target:
            log.warning(
                "%s: unchanged; %s are yes from --min-score %g, but that is too few verdicts or "
                "recordings: elsewhere the precision may be %.2f; review more, in more recordings",
                *(label, basis, found.min_score, found.low),
            )
        else:
            too_few = found.yes >= target * found.verdicts
            log.warning(
                "%s: unchanged; the best precision is %s from --min-score %g, where %s are yes; %s",
                *(label, figures, found.min_score, basis),
                "that is too few, so review more" if too_few else "train on the verdicts",
            )
    return reached


def _lowest_peak(score: float) -> float:
    """The lowest probability that the detector rounds to `score`."""
    peak = np.float32(max(score - 10**-SCORE_DECIMALS / 2, 0))
    is_enough = np.float64(peak).round(SCORE_DECIMALS) >= score
    return float(peak if is_enough else np.nextafter(peak, np.float32(1)))


def _with_classes(
    old: DetectionSettings, new: DetectionSettings, changed: Sequence[str], classes: tuple[str, ...]
) -> DetectionSettings:
    """The `old` settings, with the `new` ones for the classes that are `changed`."""

    def table(name: str) -> Mapping:
        values = dict(zip(classes, old.by_class(name, classes).tolist(), strict=True))
        return values | dict(zip(changed, new.by_class(name, tuple(changed)).tolist(), strict=True))

    names = [*NUMERIC_SETTINGS, *(["adaptive"] if new.adaptive != old.adaptive else [])]
    tables: dict = {name: table(name) for name in names}
    return replace(old, **tables)
