"""Recognise what kind of output a system has left in some files, and read it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.system_output import SystemOutput, has_directions
from sedtool.io.annotations.document import STDIN, Document
from sedtool.io.annotations.frame_files import HOP_2019, is_frame_file, read_frames
from sedtool.io.annotations.reading import label_files, read_events
from sedtool.io.annotations.score_tables import is_score_table, read_score_tables
from sedtool.io.scoring.references import first_filled, is_unnamed, split_layout, text_documents
from sedtool.io.signature import is_hdf5, opening

_WRITTEN_BY_A_PROGRAM = re.compile(
    rb"filename[\t,]onset[\t,]offset[\t,]event_label|onset\toffset\t|\d+,\d+,"
)


def read_system_outputs(
    paths: Sequence[Path],
    *,
    run: int | None = None,
    guide: str | Path | None = None,
    options: LabelOptions = DEFAULTS,
    reference: EventTable | FrameTable | None = None,
    operating_points: bool = False,
    mapper: Callable = map,
) -> list[SystemOutput]:
    """An output for each run in probabilities files, or the one output that text files hold.

    Text files are score tables, frame files or event tables. Frame files that do not state their
    hop take that of the `reference`. With `operating_points`, event tables that cover the same
    recordings are read as the detections at several thresholds. `mapper` works like `map`, and may
    parse many files in parallel.
    """
    if not (stored := list(filter(is_hdf5, paths))):
        output = _read_text(paths, options, reference, operating_points, mapper)
        return [replace(output, unnamed=is_unnamed(paths, output.recordings))]
    if len(stored) < len(paths):
        other = next(path for path in paths if path not in stored)
        fact = "is not a probabilities file" if other.exists() else "no such file"
        raise InputError(f"{other}: {fact}; give probabilities or event tables, one kind at a time")
    from sedtool.io.store.predictions import read_predictions  # h5py is slow to import.

    return read_predictions(paths, run=run, guide=guide)


def _read_text(
    paths: Sequence[Path],
    options: LabelOptions,
    reference: EventTable | FrameTable | None,
    operating_points: bool,
    mapper: Callable,
) -> SystemOutput:
    source = str(Document(str(paths[0]))) + (" and others" if paths[1:] else "")
    layout, options = split_layout(options)
    if options != DEFAULTS and _is_from_a_program(paths):
        # Then the options on how to read a file are meant for the reference alone.
        options = options.for_program_output()
    documents = text_documents(paths, options)
    sample = first_filled(documents)
    if sample and is_score_table(sample):
        return read_score_tables(documents, source=source, mapper=mapper)

    tables: Sequence[EventTable | FrameTable]
    if is_frame_file(sample) if sample else _are_empty_frame_files(documents, reference):
        hop = reference.hop if isinstance(reference, FrameTable) else HOP_2019
        tables = [read_frames(documents, layout=layout, hop=hop, mapper=mapper)]
    else:
        tables = _operating_points(documents, options) if operating_points else []
        tables = tables or [read_events(paths, options=options)]
    return SystemOutput(
        source=source,
        recordings=tuple(dict.fromkeys(name for table in tables for name in table.recordings)),
        classes=tuple(dict.fromkeys(name for table in tables for name in table.classes)),
        tables=tables,
    )


def _is_from_a_program(paths: Sequence[Path]) -> bool:
    if str(paths[0]) == STDIN:
        return True
    files = label_files(paths[0]) if paths[0].is_file() or paths[0].is_dir() else []
    return bool(files) and bool(_WRITTEN_BY_A_PROGRAM.match(opening(files[0], 64)))


def _are_empty_frame_files(
    documents: Sequence[Document], reference: EventTable | FrameTable | None
) -> bool:
    """Whether the files are empty CSVs, as a localizing system writes when it hears nothing."""
    empty = (each.path.endswith(".csv") and not each.content.strip() for each in documents)
    return bool(documents) and reference is not None and has_directions(reference) and all(empty)


def _operating_points(documents: Sequence[Document], options: LabelOptions) -> list[EventTable]:
    """Each file's events if several files cover the same recording, and otherwise nothing."""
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
