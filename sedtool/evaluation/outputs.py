"""What a system put out in one run, under its own names, whatever kind of file holds it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.frames import FrameScores
from sedtool.core.labels import DEFAULTS, LabelOptions
from sedtool.evaluation.reference import first_filled, is_unnamed, text_documents
from sedtool.io.annotations import read_events
from sedtool.io.annotations.document import STDIN, Document
from sedtool.io.annotations.frame_files import HOP_2019, is_frame_file, read_frames
from sedtool.io.annotations.reading import label_files
from sedtool.io.annotations.score_tables import is_score_table
from sedtool.io.signature import is_hdf5, opening

_FROM_A_PROGRAM = re.compile(
    rb"filename[\t,]onset[\t,]offset[\t,]event_label|onset\toffset\t|\d+,\d+,"
)

# What was detected, and each frame's directions where those are known apart from it.
Found = tuple[EventTable | FrameTable, FrameTable | None]


@dataclass(frozen=True, kw_only=True)
class Output:
    where: str
    recordings: tuple[str, ...]
    classes: tuple[str, ...]
    # Each of these is there if the files allow it, and does its work only when called.
    detect: Callable[[Sequence[str]], Found] | None = None  # At least these recordings.
    scores: Callable[[str], FrameScores] | None = None
    points: Sequence[EventTable] = ()  # One table for each of several thresholds.

    located: bool = False
    numbered: bool = False  # The classes are numbers, as in frame files.
    unnamed: bool = False  # One file that does not say which recording it is about.
    ends: Mapping[str, float] = field(default_factory=dict)  # When each recording's scores end.

    # Only our own probabilities say the rest.
    run: int | None = None
    references: Sequence[tuple[str, EventTable]] = ()
    durations: Mapping[str, float] = field(default_factory=dict)
    folds: Mapping[str, int] = field(default_factory=dict)
    seen: frozenset[str] = frozenset()
    left_out: tuple[str, ...] = ()
    validated_on_test: bool = False


def read_text_output(
    paths: Sequence[Path],
    *,
    options: LabelOptions,
    detection: Mapping[str, Any],
    layout: str | None,
    truth: EventTable | FrameTable | None,
    operating_points: bool,
) -> Output:
    """Score tables, frame files or label files. Frame files follow `layout`, or else `truth`."""
    where = str(Document(str(paths[0]))) + (" and others" if paths[1:] else "")
    if options != DEFAULTS and _needs_no_reading_options(paths):
        options = replace(
            options, format=None, columns={}, decimal=None, encoding=DEFAULTS.encoding
        )
    documents = text_documents(paths, options)
    sample = first_filled(documents)
    if sample and is_score_table(sample):
        from sedtool.evaluation.tabled import score_table_output

        output = score_table_output(where, documents, detection)
    elif detection:
        option = "--" + next(iter(detection)).replace("_", "-")
        raise UsageError(f"{option} applies to probabilities, and {where} holds events; drop it")
    elif is_frame_file(sample) if sample else _are_empty_frame_files(documents, truth):
        hop = truth.hop if isinstance(truth, FrameTable) else HOP_2019
        frames = read_frames(documents, layout=layout, hop=hop)
        output = replace(_table_output(where, frames), numbered=True)
    elif operating_points and (points := _operating_points(documents, options)):
        both = EventTable.concatenate(points)
        output = Output(
            where=where, recordings=both.recordings, classes=both.classes, points=points
        )
    else:
        output = _table_output(where, read_events(paths, options=options))
    return replace(output, unnamed=is_unnamed(paths, output.recordings))


def _needs_no_reading_options(paths: Sequence[Path]) -> bool:
    """Options such as --column are meant for the reference when a program wrote the estimate."""
    if str(paths[0]) == STDIN:
        return True
    files = label_files(paths[0]) if paths[0].is_file() or paths[0].is_dir() else []
    return bool(files) and bool(_FROM_A_PROGRAM.match(opening(files[0], 64)))


def _are_empty_frame_files(
    documents: Sequence[Document], truth: EventTable | FrameTable | None
) -> bool:
    """That is how a localizing system says that it has heard nothing."""
    empty = (each.path.endswith(".csv") and not each.content.strip() for each in documents)
    return bool(documents) and truth is not None and has_directions(truth) and all(empty)


def _table_output(where: str, table: EventTable | FrameTable) -> Output:
    return Output(
        where=where,
        recordings=table.recordings,
        classes=table.classes,
        detect=lambda _: (table, None),
        located=has_directions(table),
    )


def has_directions(table: EventTable | FrameTable) -> bool:
    angles = table.azimuth, table.elevation
    return all(column is not None and np.isfinite(column).all() for column in angles)


def _operating_points(documents: Sequence[Document], options: LabelOptions) -> list[EventTable]:
    """Each file's events, if files speak of the same recordings and so cannot be one output."""
    if len(documents) < 2:
        return []
    points = []
    for document in documents:
        events = read_events(document.path, options=options)
        if len(events) and events.recordings == (Path(document.recording).name,):
            return []
        points.append(events if len(events) else events.reindex(recordings=()))
    names = [name for events in points for name in events.recordings]
    return points if len(set(names)) < len(names) else []


def read_outputs(paths: Sequence[Path], *, run: int | None, **text_options: Any) -> list[Output]:
    """One output for each run in our probabilities files, or else that of the text files."""
    stored = list(filter(is_hdf5, paths))
    if not stored:
        return [read_text_output(paths, **text_options)]
    if len(stored) < len(paths):
        other = next(path for path in paths if path not in stored)
        fact = "is not a probabilities file" if other.exists() else "no such file"
        raise InputError(f"{other}: {fact}; give probabilities or event tables, one kind at a time")
    from sedtool.evaluation.stored import stored_outputs

    return stored_outputs(paths, run, text_options["detection"])
