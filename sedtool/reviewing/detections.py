"""The detections that can be reviewed, under the names that their verdicts will carry."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.io.names import match_names, stem
from sedtool.reporting.results import Results
from sedtool.reviewing.store import VerdictFile

log = logging.getLogger(__name__)


def reviewable(results: Results, classes: Sequence[str], file: VerdictFile) -> EventTable:
    """The detections of `classes` whose audio was found. The recordings keep their order."""
    events = results.detected.reindex(classes=classes)
    names = _filenames(results.audio_paths, file)
    found = np.array([name in names for name in events.recordings])[events.recording]
    if not found.all():
        example = events.recordings[events.recording[found.argmin()]]
        fault = f"{example}: its audio was not found; give the folder with --audio"
        if not found.any():
            raise InputError(fault)
        log.warning("%s (%d detections without audio are left out)", fault, (~found).sum())
    return events.rows(found).with_recording_names(names)


def _filenames(audio_paths: Mapping[str, str], file: VerdictFile) -> dict[str, str]:
    """For each recording, the name that it has in the verdict file, or that it will get there.

    That is its path from the file's folder if it lies below it, and else its absolute path. An
    input's own names will not do: recorders at two sites give their files the same ones.
    """
    folder = os.path.abspath(file.path.parent)  # noqa: PTH100
    paths = {name: os.path.abspath(path) for name, path in audio_paths.items()}  # noqa: PTH100
    listed = {name: Path(folder, name) for name in {v.filename for v in file.verdicts()}}
    stems = set(map(stem, listed))
    by_target = {Path(path).resolve(): path for path in paths.values() if stem(path) in stems}
    # The same file may have been reached through a link, or the archive may have moved since.
    moved = sorted(name for name, path in listed.items() if not path.exists())
    known = {path: name for name, path in match_names(moved, by_target.values()).items()}
    for name, path in listed.items():
        if same := by_target.get(path.resolve()):
            known[same] = name
    return {
        name: known.get(path) or path.removeprefix(folder + os.sep).replace(os.sep, "/")
        for name, path in paths.items()
    }
