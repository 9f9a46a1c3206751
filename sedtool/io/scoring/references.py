"""Recognise what kind of reference a path holds, and read it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from sedtool.core.events import EventTable, FrameTable
from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import EVERY_CLASS, Labels
from sedtool.core.movement import as_frames
from sedtool.core.system_output import Reference
from sedtool.io.annotations.classes import apply_class_options
from sedtool.io.annotations.document import STDIN, Document
from sedtool.io.annotations.frame_files import LAYOUTS as FRAME_LAYOUTS
from sedtool.io.annotations.frame_files import is_frame_file, read_frames
from sedtool.io.annotations.label_files import recording_name
from sedtool.io.annotations.reading import documents_in, read_label_files
from sedtool.io.datasets.finding import root_labels

# As the DCASE localization tasks name their files.
_FOLD_IN_NAME = re.compile(r"(?:^|/)(?:split|fold)(\d+)_[^/]*$")


def read_reference(path: Path, options: LabelOptions, mapper: Callable = map) -> Reference:
    """The reference in a label file, a folder of label or frame files, or a data set's root.

    Rows that are marked absent or unsure, and soft labels of 0.5 or less, are not among its events.
    The class options are applied to events. Frames keep their class numbers.
    """
    layout, options = split_layout(options)
    if (own := root_labels(path, options)) and own.events.recordings:
        return reference_of(own, options)

    documents = text_documents([path], options)
    table: EventTable | FrameTable
    labels = None
    if (sample := first_filled(documents)) and not options.format and is_frame_file(sample):
        table, folds = read_frames(documents, layout=layout, reference=True, mapper=mapper), {}
    else:
        labels = read_label_files(path, options=options)
        table, folds = _over_all_classes(labels), dict(labels.folds)
    in_name = zip(table.recordings, map(_FOLD_IN_NAME.search, table.recordings), strict=True)
    folds = folds or {name: int(found[1]) for name, found in in_name if found}
    return Reference(str(path), table, folds, is_unnamed([path], table.recordings), labels)


def reference_of(labels: Labels, options: LabelOptions) -> Reference:
    """A data set's frames if it is annotated that way, or else events with the class options."""
    if (frames := as_frames(labels.events)) is not None:
        return Reference(labels.source, frames, labels.folds, labels=labels)
    labels = apply_class_options(labels, options)
    return Reference(labels.source, _over_all_classes(labels), labels.folds, labels=labels)


def _over_all_classes(labels: Labels) -> EventTable:
    """The events, whose list of classes includes those that only tags or verdicts name."""
    if labels.is_complete:
        return labels.events
    named = {name for table in labels.tables().values() for name in table.classes}
    return labels.events.reindex(classes=sorted(named - {EVERY_CLASS}))


def split_layout(options: LabelOptions) -> tuple[str | None, LabelOptions]:
    """The layout that the format option gives to frame files, and the options for other files."""
    if options.format in FRAME_LAYOUTS:
        return options.format, replace(options, format=None)
    return None, options


def text_documents(paths: Sequence[Path], options: LabelOptions) -> list[Document]:
    """The files to look into. There are none for stdin, which can be read only once."""
    readable = all(path.is_file() or path.is_dir() for path in paths)
    return list(documents_in([str(path) for path in paths], options)) if readable else []


def first_filled(documents: Sequence[Document]) -> Document | None:
    """The first file that is not empty, which shows the kind of all. None if it is not text."""
    filled = next((document for document in documents if document.content.strip()), None)
    return None if filled is None or b"\0" in filled.content else filled


def is_unnamed(paths: Sequence[Path], recordings: Sequence[str]) -> bool:
    """Whether one file was given, whose only recording is named after the file itself."""
    name = "stdin" if str(paths[0]) == STDIN else recording_name(paths[0].name)
    return len(paths) == 1 and not paths[0].is_dir() and tuple(recordings) == (name,)
