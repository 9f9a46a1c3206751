"""Counts and active time of each class, beside the time that was recorded."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from sedtool.core.errors import InputError, UsageError, choose
from sedtool.core.events import EventTable
from sedtool.core.labels import DEFAULTS, LabelOptions
from sedtool.core.paths import as_list
from sedtool.detection.batches import detect_all
from sedtool.detection.options import DetectionOptions
from sedtool.detection.stored import choose_run, runs_in, scored_recordings
from sedtool.io.annotations.classes import settle_classes
from sedtool.io.annotations.durations import read_durations
from sedtool.io.audio import decoding as audio_files
from sedtool.io.audio.clock import DEFAULT_PATTERN, start_time
from sedtool.io.datasets import find_recordings, read_labels
from sedtool.io.names import AUDIO_SUFFIXES, match_names, some, suffix
from sedtool.io.signature import is_hdf5
from sedtool.io.store import probabilities
from sedtool.io.store.probabilities import ProbabilitiesFile
from sedtool.reporting.activity import measure_activity
from sedtool.stages.inputs import by_kind

log = logging.getLogger(__name__)

HOUR, DAY = 3600, 86_400
LONGEST = 366 * DAY
EPOCH = datetime(1970, 1, 1)

# For each grouping: its column and, if it goes by the clock, its period and how that is written.
GROUPINGS: dict[str, tuple[str | None, int | None, str]] = {
    "class": (None, None, ""),
    "recording": ("filename", None, ""),
    "hour": ("hour", HOUR, "%Y-%m-%d %H:00"),
    "day": ("day", DAY, "%Y-%m-%d"),
    "hour-of-day": ("hour_of_day", HOUR, "%H:00"),
}


def summarize(
    paths: str | Path | Sequence[str | Path],
    *,
    by: str = "class",
    audio: Sequence[str | Path] = (),
    durations: str | Path | None = None,
    time_pattern: str = DEFAULT_PATTERN,
    run: int | None = None,
    label_options: LabelOptions = DEFAULTS,
    **detection: Unpack[DetectionOptions],
) -> pd.DataFrame:
    """A row for each class in each group that was recorded, from event tables or probabilities.

    Event tables do not say how long recordings are; `audio` or a table of `durations` does.
    Without either, the recorded time and the rates are NaN unless the names are paths to audio.
    """
    column, period, spelling = choose(GROUPINGS, by, "grouping")
    paths = as_list(paths)
    if any(is_hdf5(Path(path)) for path in paths):
        events, lengths = _detected(paths, run, detection)
        events = settle_classes(events, replace(label_options, exact=True), where=paths[0])
    else:
        if run is not None or any(value is not None for value in detection.values()):
            raise UsageError(f"{paths[0]}: holds events; detection options need probabilities")
        events = read_labels(paths, options=label_options)
        lengths = _durations(events.recordings, audio, durations, label_options)
    _check_lengths(events, lengths)

    starts = np.zeros(len(events.recordings))
    if period:
        starts[:] = [
            (start_time(n, time_pattern) - EPOCH).total_seconds() for n in events.recordings
        ]
    activity = measure_activity(events, lengths, starts=starts, period=period or LONGEST)
    if period:
        periods, group = np.unique(activity.period, return_inverse=True)
        written = [f"{EPOCH + timedelta(seconds=k * period):{spelling}}" for k in periods.tolist()]
        names, merged = np.unique(np.array(written, dtype=object), return_inverse=True)
        group = merged[group]
    elif column:
        names, group = np.array(events.recordings, dtype=object), activity.recording
    else:
        names, group = np.array([""]), np.zeros_like(activity.recording)

    def summed(values: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(names), *values.shape[1:]), dtype=values.dtype)
        np.add.at(sums, group, values)
        return sums.ravel()

    # Where there is no class at all, a row still shows what was recorded.
    classes = events.classes or ("",)
    table = pd.DataFrame({column: np.repeat(names, len(classes))} if column else {})
    table["event_label"] = list(classes) * len(names)
    table["count"] = summed(activity.count) if events.classes else 0
    table["active_seconds"] = summed(activity.active).astype(float) if events.classes else 0.0
    table["recorded_seconds"] = np.repeat(summed(activity.recorded), len(classes))
    table["active_share"] = table["active_seconds"] / table["recorded_seconds"]
    table["count_per_hour"] = table["count"] / table["recorded_seconds"] * HOUR
    return table


def _detected(
    paths: Sequence[str], run: int | None, detection: DetectionOptions
) -> tuple[EventTable, np.ndarray]:
    files = [
        ProbabilitiesFile(path) for path in by_kind(paths, probabilities.KIND)[probabilities.KIND]
    ]
    run = choose_run(runs_in(files), run)
    scored = list(scored_recordings(files, run, detection))
    return detect_all(scored).events, np.array([float(each.recording.duration) for each in scored])


def _durations(
    names: Sequence[str],
    audio: Sequence[str | Path],
    table: str | Path | None,
    options: LabelOptions,
) -> np.ndarray:
    if table is not None:
        seconds = read_durations(table, options)
        return np.array([seconds[name] for name in _each_matched(names, list(seconds), str(table))])
    if audio:
        files = [recording.path for recording in find_recordings(audio)]
        paths = _each_matched(names, files, str(audio[0]))
    elif all(suffix(name) in AUDIO_SUFFIXES and Path(name).is_file() for name in names):
        paths = list(names)
    else:
        log.warning("the recorded time is unknown; give --audio or --durations")
        return np.full(len(names), np.nan)
    return np.array([float(audio_files.probe(path).duration) for path in paths])


def _each_matched(names: Sequence[str], known: Sequence[str], where: str) -> list[str]:
    matches = match_names(names, known, where=where)
    if absent := [name for name in names if name not in matches]:
        raise InputError(f"{where}: lacks {some(absent)}; give every recording that has labels")
    if len(known) > len(names):
        log.warning(
            "%s: recordings that the labels do not list (%d) are not counted as recorded time",
            where,
            len(known) - len(names),
        )
    return [matches[name] for name in names]


def _check_lengths(events: EventTable, lengths: np.ndarray) -> None:
    late = events.onset > lengths[events.recording]
    if late.any():
        name = events.recordings[events.recording[late.argmax()]]
        log.warning("%d events start after their recording ends, first in %s", late.sum(), name)
    too_long = [*events.recording[events.offset > LONGEST], *np.flatnonzero(lengths > LONGEST)]
    if too_long:
        name = events.recordings[too_long[0]]
        raise InputError(f"{name}: has times beyond the limit of a year; give them in seconds")
