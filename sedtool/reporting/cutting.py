"""Detections as short audio files, each with a Raven table of all that was detected in it."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.execution.progress import progress
from sedtool.io.annotations import write_events
from sedtool.io.annotations.writing import WRITERS
from sedtool.io.audio.decoding import read_span
from sedtool.io.audio.wav import write_wav
from sedtool.io.names import fold_case, stem
from sedtool.io.writer.generated_folder import GeneratedFolder
from sedtool.reporting.results import Results

log = logging.getLogger(__name__)

LONGEST_SECONDS = 60
LONGEST_NAME_BYTES = 120


def choose_events(
    events: EventTable, classes: Sequence[str], uncertain: int | None, confident: int | None
) -> np.ndarray:
    """A mask of the events to cut: all of `classes`, or each one's lowest and highest scores."""
    wanted = np.isin(events.classes, classes)[events.label]
    if (uncertain is None and confident is None) or not len(events):
        return wanted
    if events.score is None:
        raise UsageError("the events have no scores to rank by; drop --uncertain and --confident")
    lowest = _first_of_each_class(events, events.score, uncertain or 0)
    return wanted & (lowest | _first_of_each_class(events, -events.score, confident or 0))


def cut_clips(
    results: Results, chosen: np.ndarray, folder: GeneratedFolder, padding: float
) -> None:
    """Write the `chosen` detections into a subfolder for each class, and list their sources."""
    events = results.detected
    subfolders, stems = file_names(events.classes), file_names(map(stem, events.recordings))
    order = np.argsort(events.recording, kind="stable")
    edges = events.recording[order].searchsorted(np.arange(len(events.recordings) + 1))
    audio = {i: results.audio(events.recordings[i]) for i in np.unique(events.recording[chosen])}
    sources: dict[str, dict] = {}
    facts = {
        "sources": sources,
        "recordings": {events.recordings[i]: _identity(results, i, audio[i]) for i in audio},
        "classes": dict(zip(subfolders, events.classes, strict=True)),
    }
    with folder.draft(**facts) as draft, progress("cutting", chosen.sum()) as advance:
        for index, path in audio.items():
            rows = order[edges[index] : edges[index + 1]]
            heard = events.rows(rows)
            for row in np.flatnonzero(chosen[rows]).tolist():
                milliseconds = round(1000 * heard.onset[row])
                name = f"{subfolders[heard.label[row]]}/{stems[index]}_{milliseconds:08}ms"
                name += f"_{row}.wav" if f"{name}.wav" in sources else ".wav"
                (draft / name).parent.mkdir(exist_ok=True)
                start = cut_clip(path, heard, row, draft / name, padding=padding)
                sources[name] = {"recording": events.recordings[index], "start": start}
                advance()
    log.info("%d of %d detections, from %d recordings", len(sources), len(events), len(audio))


def _identity(results: Results, index: int, path: str) -> dict[str, str | int | None]:
    """What tells later that a clip is part of this recording, so that it is not scored as new."""
    identity: dict[str, str | int | None] = {"path": str(Path(path).absolute())}
    if prediction := results.estimate.predictions.get(results.recordings[index]):
        identity |= {"fingerprint": prediction.recording.origin, "fold": prediction.recording.fold}
    return identity


def _first_of_each_class(events: EventTable, rank: np.ndarray, count: int) -> np.ndarray:
    """A mask of the `count` events of each class with the lowest rank."""
    order = np.lexsort((rank, events.label))
    labels = events.label[order]
    chosen = np.zeros(len(events), dtype=bool)
    chosen[order] = np.arange(len(order)) - labels.searchsorted(labels) < count
    return chosen


def file_names(texts: Iterable[str]) -> list[str]:
    """Names that any file system takes, and that differ even where case does not count."""
    names: list[str] = []
    taken = set()
    for text in texts:
        safe = re.sub(r"[^\w ()+,-]", "_", text).strip(" -") or "_"
        safe = safe.encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")
        name = safe if fold_case(safe) not in taken else f"{safe}~{len(names) + 1}"
        taken.add(fold_case(name))
        names.append(name)
    return names


def cut_clip(audio: str, events: EventTable, row: int, target: Path, *, padding: float) -> float:
    """Write one of a recording's `events` with all channels, and return the clip's start time.

    The table lists the neighbours too, since whatever it leaves out would be learnt as absent.
    """
    onset = events.onset[row]
    start = max(onset - padding, 0)
    stop = max(min(events.offset[row], onset + LONGEST_SECONDS), onset + 0.01) + padding
    samples, rate = read_span(audio, start, stop)
    start = round(start * rate) / rate
    length = len(samples) / rate
    if start + length <= onset:
        raise InputError(f"{audio}: ends before the event at {onset:g} s; is it the right audio?")
    write_wav(target, samples, rate)

    heard = (events.offset > start) & (events.onset < start + length)
    heard[row] = True
    inside = events.rows(heard)
    table = replace(
        inside.as_recording(target.name),
        onset=(inside.onset - start).round(6).clip(0, length),
        offset=(inside.offset - start).round(6).clip(0, length),
    )
    labels = target.with_name(target.stem + WRITERS["raven"].suffix)
    with labels.open("w", encoding="utf-8", newline="") as stream:
        write_events(table, stream, format="raven")
    return start
