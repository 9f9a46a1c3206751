"""STARSS22 and 23, and TAU-NIGENS 2020 and 2021: one fixed test fold, and labels in frames."""

import re
from collections.abc import Container
from dataclasses import replace
from functools import partial
from pathlib import Path

from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import Labels
from sedtool.core.movement import as_events
from sedtool.core.recording import Recording
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.frame_files import is_frame_file, read_frames
from sedtool.io.annotations.reading import parse_documents
from sedtool.io.datasets.layout import Layout
from sedtool.io.datasets.seld_folders import SeldFolders, find_folders
from sedtool.io.folders import files_below
from sedtool.io.names import stem

# In place of a validation fold: some of the training recordings are set aside.
NO_FOLD = 0

_NAME = re.compile(r"(^|/)((dev|eval)-\w+[^/]*/|(fold\d+_|mix\d)[^/]*$)")
_FOLD = re.compile(r"/fold(\d+)_[^/]*$")
_ROLE = re.compile(r"/dev-(train|val|test)[^/]*/")


def recognise(folder: Path, suffixes: Container[str]) -> Layout | None:
    if (folders := find_folders(folder)) is None:
        return None
    names = files_below(folders.root / folders.audio, suffixes)
    if not any(_NAME.search(f"{folders.audio}/{name}") for name in names):
        return None
    recordings, validation = _with_folds(folders.recordings(suffixes))
    return Layout(folders.root, recordings, partial(_read_labels, folders, names), validation)


def _with_folds(recordings: list[Recording]) -> tuple[list[Recording], dict[int, int]]:
    """The recordings with their folds, and the test fold with the fold that validates it.

    Folders such as `dev-test-sony/` decide. Without them, the names tell the year and its split.
    """
    folds = [int(found[1]) if (found := _FOLD.search(r.name)) else None for r in recordings]
    roles = [found[1] if (found := _ROLE.search(r.name)) else None for r in recordings]
    if any(re.search(r"_ov\d[^/]*$", recording.name) for recording in recordings):
        fold_of = {"test": 1, "val": 2}  # TAU-NIGENS 2020
    elif {5, 6} & set(folds) or "val" in roles:
        fold_of = {"test": 6, "val": 5}  # TAU-NIGENS 2021
    else:
        fold_of = {"test": 4}  # STARSS
    for held_out in ("test", "val"):
        named = [
            f for f, role in zip(folds, roles, strict=True) if role == held_out and f is not None
        ]
        if named:
            fold_of[held_out] = min(named)
    for index, role in enumerate(roles):
        if role in fold_of:
            folds[index] = fold_of[role]
        elif role == "train" and folds[index] in fold_of.values():
            folds[index] = None
    if fold_of["test"] not in folds:  # Only training recordings were given.
        return recordings, {}
    recordings = [replace(r, fold=fold) for r, fold in zip(recordings, folds, strict=True)]
    return recordings, {fold_of["test"]: fold_of.get("val", NO_FOLD)}


def _read_labels(folders: SeldFolders, audio: list[str], options: LabelOptions) -> Labels | None:
    """An event for each row of the frame files, which loses neither movement nor row order."""
    names = files_below(folders.metadata, {".csv"}) if folders.metadata.is_dir() else []
    if not folders.audio.endswith(f"_{folders.part}"):  # Only one subfolder was given.
        stems = set(map(stem, audio))
        names = [name for name in names if Path(name).stem in stems]
    documents = [Document(str(folders.metadata / name), name[:-4], options) for name in names]
    if not documents:
        return None
    if not any(map(is_frame_file, documents)):
        return parse_documents(documents, source=str(folders.metadata))
    return Labels(str(folders.metadata), as_events(read_frames(documents, reference=True)))
