"""Detections as short audio files, each with a Raven table of all that was detected in it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.io.annotations import write_events
from sedtool.io.annotations.writing import WRITERS
from sedtool.io.audio.decoding import read_span
from sedtool.io.audio.wav import write_wav
from sedtool.io.names import fold_case

LONGEST_SECONDS = 60
LONGEST_NAME_BYTES = 120


def first_of_each_class(events: EventTable, rank: np.ndarray, count: int) -> np.ndarray:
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
    """Write one of a recording's `events`, with every channel at its own rate, and say from when.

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
        inside,
        recordings=(target.name,),
        recording=np.zeros(len(inside), dtype=np.intp),
        onset=(inside.onset - start).round(6).clip(0, length),
        offset=(inside.offset - start).round(6).clip(0, length),
    )
    labels = target.with_name(target.stem + WRITERS["raven"].suffix)
    with labels.open("w", encoding="utf-8", newline="") as stream:
        write_events(table, stream, format="raven")
    return start
