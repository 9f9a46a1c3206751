"""From paths to labels, whatever format each file is in."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sedtool.core.errors import InputError, choose
from sedtool.core.events import EventTable
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.labels import Labels
from sedtool.core.paths import Paths, Source, as_strings
from sedtool.core.wording import first_few
from sedtool.io.annotations import (
    audacity,
    dcase_frames,
    eaf,
    elan_export,
    headerless,
    jams,
    json_tables,
    label_studio,
    raven,
    rttm,
    sonic_visualiser,
    table,
    tags,
    textgrid,
    workbook,
)
from sedtool.io.annotations.classes import apply_class_options
from sedtool.io.annotations.document import STDIN, Document
from sedtool.io.annotations.header import name_and_unit
from sedtool.io.annotations.label_files import recording_name, without_other_files
from sedtool.io.folders import files_below
from sedtool.io.names import suffix, without_extension

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reader:
    read: Callable[[Document], EventTable | Labels]
    recognise: Callable[[Document], bool]
    suffixes: tuple[str, ...]


def _is_plain_table(document: Document) -> bool:
    return table.recognise(document) and not elan_export.has_header(document)


_TEXT = (".txt", ".tsv", ".csv", ".tab", ".ann", ".lab", *workbook.SUFFIXES)
_FRAMES = Reader(dcase_frames.read, dcase_frames.recognise, (".csv",))

# Without a format option, the first one that recognises a file reads it.
READERS = {
    "textgrid": Reader(textgrid.read, textgrid.recognise, (".textgrid",)),
    "eaf": Reader(eaf.read, eaf.recognise, (".eaf",)),
    "label-studio": Reader(label_studio.read, label_studio.recognise, (".json", ".csv", ".tsv")),
    "jams": Reader(jams.read, jams.recognise, (".jams",)),
    "jsonl": Reader(json_tables.read, json_tables.recognise, (".jsonl", ".json")),
    "rttm": Reader(rttm.read, rttm.recognise, (".rttm",)),
    "sonic-visualiser": Reader(sonic_visualiser.read, sonic_visualiser.recognise, (".svl", *_TEXT)),
    "raven": Reader(raven.read, raven.recognise, _TEXT),
    "table": Reader(table.read, _is_plain_table, _TEXT),
    "elan": Reader(elan_export.read, elan_export.recognise, _TEXT),
    "tags": Reader(tags.read, tags.recognise, _TEXT),
    "dcase2019": _FRAMES,
    "dcase2022": _FRAMES,
    "dcase2024": _FRAMES,
    "audacity": Reader(audacity.read, audacity.recognise, (".txt",)),
    "dcase": Reader(headerless.read, headerless.recognise, _TEXT),
}
_SYNONYMS = {"tsv": "table", "csv": "table", "desed": "table", "tut": "dcase", "json": "jsonl"}
_MAY_BE_EMPTY = (".txt", ".ann", ".lab", ".rttm")
# Folders hold files of these kinds for many other purposes, so their content decides.
_HOLDS_EVENTS = {".json": json_tables.holds_events}
_HOLDS_EVENTS |= dict.fromkeys(workbook.SUFFIXES, workbook.holds_events)


def read_events(
    path: Paths, *, format: str | None = None, options: LabelOptions = DEFAULTS
) -> EventTable:
    """The events of a label file, a folder of them, "-" for stdin, or a list of those.

    Rows keep their order, and classes are alphabetical. Where the content names no recording, the
    file's name does: without its extension, and relative to the folder that all files share.
    Rows marked absent or unsure are left out. Soft labels all stay, with their values as scores.
    """
    options = replace(options, format=format or options.format)
    return read_label_files(path, options=options, estimate=True).events


def read_label_files(
    path: Paths, *, options: LabelOptions = DEFAULTS, estimate: bool = False
) -> Labels:
    """All that label files, folders of them or stdin ("-") hold, with the class options applied.

    Soft labels of 0.5 or less count as absent, unless the files are a system's `estimate`.
    """
    paths = as_strings(path)
    if len(paths) == 1 and not Path(paths[0]).is_dir():
        recording = "stdin" if paths[0] == STDIN else recording_name(Path(paths[0]).name)
        document = Document(paths[0], recording, options, estimate)
        if suffix(paths[0]) not in _MAY_BE_EMPTY and not document.content.strip():
            raise InputError(f"{document}: is empty; did the command that wrote it fail?")
        return apply_class_options(parse_document(document), options)
    documents = list(documents_in(paths, options, estimate=estimate))
    source = paths[0] + (" and others" if paths[1:] else "")
    return apply_class_options(parse_documents(documents, source=source), options)


def parse_document(document: Document) -> Labels:
    """What one file holds, whatever its format, with the classes spelt as they were typed."""
    if document.content.startswith((b"\x89HDF", b"RIFF", b"fLaC")):
        raise InputError(f"{document}: is not a label file; give a table of events")
    if workbook.recognise(document):
        document = workbook.sheet_with_events(document)
    if document.options.format:
        reader = _reader(document.options.format)
    else:
        reader = next(reader for reader in READERS.values() if reader.recognise(document))
    found = reader.read(document)
    return found if isinstance(found, Labels) else Labels(str(document), found)


def parse_documents(documents: Sequence[Document], *, source: str) -> Labels:
    """What several files hold together. No recording may be annotated in two different ways."""
    parts = []
    owners: dict[str, Labels] = {}
    mentioned = documents[0].mentioned
    for document in with_relevant_columns(documents):
        # A copy, so that each file's text is freed once it has been read.
        labels = parse_document(replace(document, mentioned=mentioned))
        labels = _in_own_folder(labels, document.recording)
        for name in labels.events.recordings:
            owner = owners.setdefault(without_extension(name), labels)
            if owner is not labels and not _are_different_files(name, owner.events):
                if _same_events(labels.events, owner.events):  # Scaper saves two formats.
                    break
                raise InputError(
                    f"{document}: annotates {name!r}, and so does {owner.source}; "
                    "keep one of them, or pick a format with --label-format"
                )
        else:
            parts.append(labels)
    return Labels.concatenate(parts, source=source)


def with_relevant_columns(documents: Sequence[Document]) -> list[Document]:
    """The documents, each without the `--column` names that only the others have."""
    if len(documents) < 2 or not any(document.options.columns for document in documents):
        return list(documents)
    words = []
    for document in documents:
        cells = re.split(
            r'[\t\n\r;,|"]', document.uncached().content[:4000].decode(errors="replace")
        )
        words.append({name_and_unit(cell)[0] for cell in cells})
    anywhere = set().union(*words)
    adapted = []
    for document, headings in zip(documents, words, strict=True):
        elsewhere = anywhere - headings - {"tier", "text", "none"}
        columns = {
            role: name
            for role, name in document.options.columns.items()
            if name.isdecimal()
            or name_and_unit(name)[0] not in elsewhere
            or suffix(document.path) in workbook.SUFFIXES
        }
        adapted.append(replace(document, options=replace(document.options, columns=columns)))
    return adapted


def label_suffixes(options: LabelOptions) -> set[str]:
    readers = [_reader(options.format)] if options.format else READERS.values()
    return {suffix for reader in readers for suffix in reader.suffixes}


def may_hold_labels(path: Source, options: LabelOptions) -> bool:
    """False for a workbook or a JSON file that is about something else."""
    holds_events = _HOLDS_EVENTS.get(suffix(os.fspath(path)))
    return holds_events is None or holds_events(Document(os.fspath(path), options=options))


def label_files(path: Source, options: LabelOptions = DEFAULTS) -> list[Path]:
    """The files that reading `path` may open."""
    if not Path(path).is_dir():
        return [Path(path)]
    names = without_other_files(files_below(path, label_suffixes(options)))
    return [Path(path, name) for name in names]


def label_inputs(path: Paths, options: LabelOptions) -> Iterator[Path]:
    """Every file that reading labels opens, none of which an output may replace."""
    for each in as_strings(path):
        yield from label_files(each, options)
    if options.class_map is not None:
        yield Path(options.class_map)


def documents_in(
    paths: Sequence[str], options: LabelOptions, *, estimate: bool = False
) -> Iterator[Document]:
    """Each label file once, with the name of the recording that it is named after."""
    found: dict[str, Path] = {}
    folders = []
    for path in paths:
        files, is_folder = label_files(path, options), Path(path).is_dir()
        if is_folder and (others := {f for f in files if not may_hold_labels(f, options)}):
            log.info("%s: no events in %s", path, first_few(sorted(file.name for file in others)))
            files = [file for file in files if file not in others]
        if not files:
            known = ", ".join(sorted(label_suffixes(options)))
            raise InputError(f"{path}: holds no label files; their names end in {known}")
        found.update((os.path.abspath(file), file) for file in files)  # noqa: PTH100
        folders.append(os.path.abspath(path if is_folder else Path(path).parent))  # noqa: PTH100
    shared = os.path.commonpath(folders)
    for absolute, file in found.items():
        name = absolute[len(shared) :].lstrip(os.sep).replace(os.sep, "/")
        yield Document(str(file), recording_name(name), options, estimate)


def _reader(format: str) -> Reader:
    return choose(READERS, _SYNONYMS.get(format, format), "label format")


def _in_own_folder(labels: Labels, recording: str) -> Labels:
    """The labels of a file that names only its own recording, or none, placed in its folder."""
    folder, _, name = recording.rpartition("/")
    names = labels.events.recordings
    if len(names) == 1 and without_extension(names[0]) == without_extension(name):
        return labels.with_recording_names({names[0]: f"{folder}/{names[0]}"}) if folder else labels
    return labels if names or labels.checked is not None else labels.for_recordings([recording])


def _are_different_files(name: str, other: EventTable) -> bool:
    """True for `a.wav` beside `a.flac`, but not for `a.wav` beside `a`."""
    bare = without_extension(name)
    return name != bare and not {name, bare} & set(other.recordings)


def _same_events(first: EventTable, second: EventTable) -> bool:
    def content(events: EventTable) -> tuple[set[str], list]:
        rows = [
            (without_extension(n), round(e.onset, 5), round(e.offset, 5), e.label)
            for n, e in events
        ]
        return set(map(without_extension, events.recordings)), sorted(rows)

    return len(first) == len(second) and content(first) == content(second)
