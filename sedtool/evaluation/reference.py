"""What is true: events or frames, and the fold of each recording where that is known."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.labels import LabelOptions
from sedtool.io.annotations.classes import settle_classes
from sedtool.io.annotations.document import STDIN, Document, recording_name
from sedtool.io.annotations.frame_files import is_frame_file, read_frames
from sedtool.io.annotations.reading import documents_in, read_events
from sedtool.io.annotations.table import read_folds
from sedtool.io.datasets.finding import LAYOUTS, find_dataset
from sedtool.io.names import AUDIO_SUFFIXES

# As the DCASE localization tasks name their files.
_FOLD_IN_NAME = re.compile(r"(?:^|/)(?:split|fold)(\d+)_[^/]*$")


@dataclass(frozen=True)
class Reference:
    where: str
    table: EventTable | FrameTable
    folds: Mapping[str, int] = field(default_factory=dict)
    unnamed: bool = False  # One file that does not say which recording it is about.


def read_reference(path: Path, options: LabelOptions, layout: str | None) -> Reference:
    """A label file, a folder of label or frame files, or the root of a data set."""
    if path.is_dir() and any(recognise(path, AUDIO_SUFFIXES) for recognise in LAYOUTS.values()):
        dataset = find_dataset([path], options=options)
        if dataset.events.recordings:
            folds = {each.name: each.fold for each in dataset.recordings if each.fold is not None}
            return Reference(str(path), dataset.events, folds)

    documents = text_documents([path], options)
    table: EventTable | FrameTable
    if (sample := first_filled(documents)) and not options.format and is_frame_file(sample):
        table, listed = read_frames(documents, layout=layout, reference=True), {}
    else:
        table = read_events(path, options=options)
        listed = read_folds(sample) if sample and not path.is_dir() else {}
    named = zip(table.recordings, map(_FOLD_IN_NAME.search, table.recordings), strict=True)
    folds = listed or {name: int(found[1]) for name, found in named if found}
    return Reference(str(path), table, folds, is_unnamed([path], table.recordings))


def carried_reference(tables: Sequence[tuple[str, EventTable]], options: LabelOptions) -> Reference:
    """The references in probabilities files, by path. Files that share recordings must agree."""
    where, owners, parts = tables[0][0], {}, []
    for path, table in tables:
        fresh = []
        for name, events in table.by_recording().items():
            labels = [table.classes[label] for label in events.label.tolist()]
            rows = sorted(zip(events.onset.tolist(), events.offset.tolist(), labels, strict=True))
            if name not in owners:
                owners[name] = path, rows
                fresh.append(name)
            elif owners[name][1] != rows:
                raise InputError(
                    f"{path}: has other references for {name} than {owners[name][0]}; "
                    "choose with --reference"
                )
        parts.append(table.reindex(recordings=fresh))
    return Reference(where, settle_classes(EventTable.concatenate(parts), options, where=where))


def text_documents(paths: Sequence[Path], options: LabelOptions) -> list[Document]:
    """The files to look into. There are none for stdin, which can be read only once."""
    names = [str(path) for path in paths]
    readable = all(path.is_file() or path.is_dir() for path in paths)
    return list(documents_in(names, options)) if readable else []


def first_filled(documents: Sequence[Document]) -> Document | None:
    """The file that shows which kind they are, if it is plain text."""
    for document in documents:
        if b"\0" in document.content:
            break
        if document.content.strip():
            return document
    return None


def is_unnamed(paths: Sequence[Path], recordings: Sequence[str]) -> bool:
    """Whether one file was given, whose only recording is named after the file itself."""
    own = "stdin" if str(paths[0]) == STDIN else recording_name(paths[0].name)
    return len(paths) == 1 and not paths[0].is_dir() and tuple(recordings) == (own,)
