"""From the paths that a user gives to recordings, their labels and their folds."""

import hashlib
import logging
import os
import stat
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from sedtool.core.checked import merge
from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.labels import Labels
from sedtool.core.paths import Paths, Source, as_paths, as_strings
from sedtool.core.recording import Dataset, Recording
from sedtool.io.annotations.checked_time import checked_file, read_stretches, with_checked_time
from sedtool.io.annotations.classes import apply_class_options
from sedtool.io.annotations.label_files import recording_name
from sedtool.io.annotations.reading import (
    documents_in,
    label_suffixes,
    parse_documents,
    read_label_files,
)
from sedtool.io.datasets import plain, starss, tau2019, tut2017
from sedtool.io.datasets.clip_folders import (
    as_reviewed,
    find_cut_clips,
    with_sources,
    with_unreviewed_marked,
)
from sedtool.io.datasets.folder_tags import folder_tags
from sedtool.io.datasets.layout import Layout, match_recordings, tie_labels
from sedtool.io.datasets.microphone_arrays import shared_array
from sedtool.io.datasets.sidecar_labels import labels_beside
from sedtool.io.folders import files_below
from sedtool.io.names import (
    ARRAY_SUFFIXES,
    AUDIO_SUFFIXES,
    UNREADABLE_SUFFIXES,
    stem,
    suffix,
    without_extension,
)

log = logging.getLogger(__name__)

# The first one that recognises a folder reads it.
LAYOUTS = {
    "plain": plain.recognise,
    "tut2017": tut2017.recognise,
    "starss": starss.recognise,
    "tau2019": tau2019.recognise,
}


def find_recordings(paths: Iterable[Source], *, arrays: bool = False) -> tuple[Recording, ...]:
    """The recordings in files, folders and data sets, each once. No label file is opened.

    A recording is named relative to its data set's root, or else by its path as it was given.
    With `arrays`, `.npy` files take the place of audio.
    """
    return tuple(_search(paths, arrays)[0])


def find_dataset(
    paths: Iterable[Source],
    *,
    labels: Paths | None = None,
    tags_from_folders: bool = False,
    checked: Source | None = None,
    folds: int | None = None,
    arrays: bool = False,
    options: LabelOptions = DEFAULTS,
    skip_absent: bool = False,
) -> Dataset:
    """The recordings with their labels and folds.

    `labels` are files or folders. Without any, the labels are those of each data set's layout, or
    the files beside the recordings. `tags_from_folders` tags the recordings that have no labels.
    `checked` is "whole", "span", "events" or a table of the stretches that were checked. `folds`
    deals the annotated recordings out to that many folds. With `skip_absent`, labels whose
    recording is missing are counted and left out.
    """
    recordings, layouts = _search(paths, arrays)
    clips = find_cut_clips(recordings)
    recordings = with_sources(recordings, clips)
    found = [_given_labels(path, recordings, options, skip_absent) for path in as_paths(labels)]
    if not found and (parts := list(_found_labels(recordings, layouts, options, skip_absent))):
        found = [as_reviewed(Labels.concatenate(parts, source=parts[0].source), clips)]
        recordings = with_unreviewed_marked(recordings, clips)
    if file := checked_file(checked):
        stretches = _tied(read_stretches(file, options), file, recordings, skip_absent)
        found = with_checked_time(found, stretches.tables()["checked"])
    elif checked:
        found = with_checked_time(found, str(checked))
    if tags_from_folders:
        labelled = {name for part in found for name in part.events.recordings}
        found.append(folder_tags([r for r in recordings if r.path not in labelled]))

    name_of = {recording.path: recording.name for recording in recordings}
    known = apply_class_options(merge(found or [Labels("", EventTable.of({}))]), options)
    annotated = set(known.events.recordings)
    in_order = known.for_recordings([path for path in name_of if path in annotated])
    named = replace(in_order.with_recording_names(name_of), folds={})

    validation = {k: v for layout in layouts for k, v in layout.validation_folds.items()}
    if folds is not None:
        dealt = _deal([r for r in recordings if r.path in annotated] or recordings, folds)
        recordings = [
            replace(r, fold=dealt.get(r.path), in_evaluation_set=False) for r in recordings
        ]
        validation = {}
    elif known.folds:
        recordings = [replace(r, fold=known.folds.get(r.path, r.fold)) for r in recordings]
    published = not labels and bool(layouts) and all(layout.is_published for layout in layouts)
    return Dataset(tuple(recordings), named, validation, shared_array(recordings), published)


def without_unlabelled(dataset: Dataset) -> Dataset:
    """The data set with only its annotated recordings, which are all that training needs."""
    annotated = dataset.annotated()
    if not annotated:
        raise InputError(f"{dataset.labels.source}: has no labels yet; add some")
    if others := len(dataset.recordings) - len(annotated):
        log.info(
            "%d recording(s) have no labels and are left out; --keep-unlabelled stores them", others
        )
    return replace(dataset, recordings=tuple(annotated))


def find_labels(path: Paths, *, options: LabelOptions = DEFAULTS, estimate: bool = False) -> Labels:
    """What `read_label_files` gives, but a data set's root stands for the labels of its layout."""
    paths = as_strings(path)
    layout = _layout(paths[0], AUDIO_SUFFIXES) if len(paths) == 1 else None
    if layout is None or (labels := layout.read_labels(options)) is None:
        return read_label_files(paths, options=options, estimate=estimate)
    return apply_class_options(labels, options)


def root_labels(folder: Path, options: LabelOptions) -> Labels | None:
    """The labels and folds of a data set's root, also of the recordings that it lacks."""
    layout = _layout(str(folder), AUDIO_SUFFIXES)
    if layout is None or (labels := layout.read_labels(options)) is None:
        return None
    by_path = {recording.path: recording for recording in layout.recordings}
    paths = match_recordings(labels, layout.recordings)
    labels = labels.with_recording_names({name: by_path[at].name for name, at in paths.items()})
    folds = {r.name: r.fold for r in layout.recordings if r.fold is not None} | dict(labels.folds)
    order = {recording.name: place for place, recording in enumerate(layout.recordings)}
    names = sorted(labels.events.recordings, key=lambda name: order.get(name, len(order)))
    return replace(labels.for_recordings(names), source=str(folder), folds=folds)


def with_audio_paths(labels: Labels, audio: Source | None, *, near: Source) -> Labels:
    """The labels with each recording named by its full path in the folder `audio`.

    Without that folder, a name is replaced if it leads to a file from `near`, the label file or
    folder.
    """
    if audio is not None:
        return tie_labels(labels, find_recordings([audio]))
    folder = (Path(near) if Path(near).is_dir() else Path(near).parent).absolute()
    paths = {name: folder / name for name in labels.events.recordings if not Path(name).is_file()}
    return labels.with_recording_names(
        {n: str(path) for n, path in paths.items() if path.is_file()}
    )


def _layout(path: str, suffixes: Container[str]) -> Layout | None:
    candidates = LAYOUTS.values() if Path(path).is_dir() else ()
    return next(filter(None, (recognise(Path(path), suffixes) for recognise in candidates)), None)


def _search(paths: Iterable[Source], arrays: bool) -> tuple[list[Recording], list[Layout]]:
    suffixes = ARRAY_SUFFIXES if arrays else AUDIO_SUFFIXES
    resolved = cache(lambda folder: Path(folder).resolve().as_posix().rstrip("/"))
    found: dict[str, Recording] = {}
    layouts: dict[Recording, Layout] = {}
    for path in paths:
        given = os.fspath(path).replace(os.sep, "/")
        if not _is_folder(given):
            folder, slash, name = given.rpartition("/")
            if not name.startswith("._"):
                absolute = f"{resolved(folder + slash)}/{name}"
                found.setdefault(absolute, Recording(given, absolute))
            continue
        if layout := _layout(given, suffixes):
            inside = layout.recordings
        else:
            prefix = "" if Path(given) == Path() else f"{Path(given).as_posix().rstrip('/')}/"
            below = files_below(given, suffixes)
            inside = [Recording(prefix + name, f"{resolved(given)}/{name}") for name in below]
        if not inside:
            raise InputError(
                f"{given}: holds no {'arrays' if arrays else 'audio'}; "
                f"the files' names must end in {', '.join(sorted(suffixes - UNREADABLE_SUFFIXES))}"
            )
        found.update((r.path, r) for r in inside if layout or r.path not in found)
        if layout:
            layouts[inside[0]] = layout  # One that is given twice has the same first recording.

    _drop_label_files(found)
    if not found:
        raise InputError("no recordings among the inputs; name some files or folders")
    # Two data sets can use the same names within, and then their roots tell them apart.
    if len({recording.name for recording in found.values()}) < len(found):
        for layout in layouts.values():
            for r in layout.recordings:
                found[r.path] = replace(r, name=(layout.root / r.name).as_posix())
    return list(found.values()), list(layouts.values())


def _drop_label_files(found: dict[str, Recording]) -> None:
    """A pattern such as `recordings/*` names the label files beside the audio too."""
    suffixes = label_suffixes(DEFAULTS)
    if texts := {path for path in found if suffix(path) in suffixes}:
        stems = {without_extension(path) for path in found.keys() - texts}
        for path in texts:
            owners = (recording_name(path), path.rpartition(".")[0])
            if stems.isdisjoint(map(without_extension, owners)):
                raise InputError(f"{found[path].name}: is not audio; labels go after --labels")
            del found[path]


def _is_folder(path: str) -> bool:
    try:
        return stat.S_ISDIR(os.stat(path).st_mode)  # noqa: PTH116
    except OSError as error:
        if Path(path).is_symlink():  # A broken link is one bad recording, which reading names.
            return False
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise
        raise InputError(f"{path}: no such file or folder; check the path") from None


def _given_labels(
    path: Path, recordings: Sequence[Recording], options: LabelOptions, skip_absent: bool
) -> Labels:
    if path.is_dir():
        labels = parse_documents(list(documents_in([str(path)], options)), source=str(path))
        return tie_labels(labels, recordings, skip_missing=skip_absent)
    labels = plain.read_table(path, options)
    # A table of events with only a header says that nothing happens in any recording.
    if not labels.events.recordings and labels.checked is None and labels.tags is None:
        return replace(labels, events=EventTable.of({r.path: [] for r in recordings}))
    return _tied(labels, path, recordings, skip_absent)


def _tied(labels: Labels, path: Path, recordings: Sequence[Recording], skip_absent: bool) -> Labels:
    """The labels of one file, with each recording named by its path."""
    names = labels.events.recordings
    # One file that names no recording is for the only one, whatever the two are called.
    alone = len(recordings) == 1 and names == (recording_name(path.name),)
    if alone and stem(names[0]) != stem(recordings[0].path):
        return labels.with_recording_names({names[0]: recordings[0].path})
    return tie_labels(labels, recordings, skip_missing=skip_absent)


def _found_labels(
    recordings: Sequence[Recording],
    layouts: Sequence[Layout],
    options: LabelOptions,
    skip_absent: bool,
) -> Iterator[Labels]:
    """The labels of each data set, and then those that lie beside the other recordings."""
    for layout in layouts:
        if labels := layout.read_labels(options):
            yield tie_labels(labels, layout.recordings, skip_missing=skip_absent)
    within = {recording.path for layout in layouts for recording in layout.recordings}
    yield from labels_beside([r for r in recordings if r.path not in within], options)


def _deal(recordings: Sequence[Recording], folds: int) -> dict[str, int]:
    """Equal folds from 1, in an order that the files' own names decide, wherever they lie.

    The clips of one recording share a fold.
    """

    def rank(recording: Recording) -> tuple[bytes, str]:
        return hashlib.sha256(os.fsencode(stem(recording.path))).digest(), recording.path

    units = dict.fromkeys(r.source or r.path for r in sorted(recordings, key=rank))
    if not 2 <= folds <= len(units):
        raise UsageError(
            f"--folds is {folds}, with {len(units)} recordings to share out; "
            "give at least 2, and no more than there are recordings"
        )
    dealt = {unit: index % folds + 1 for index, unit in enumerate(units)}
    return {r.path: dealt[r.source or r.path] for r in recordings}
