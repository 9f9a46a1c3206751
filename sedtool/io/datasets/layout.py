"""What a layout says about a folder, and how labels are tied to the recordings found there."""

import logging
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sedtool.core.errors import InputError
from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.core.wording import first_few
from sedtool.io.folders import files_below
from sedtool.io.names import match_names, stem

log = logging.getLogger(__name__)


def tie_labels(
    labels: Labels, recordings: Sequence[Recording], *, skip_missing: bool = False
) -> Labels:
    """The labels with each recording named by its path.

    Labels of a recording that is not among `recordings` are an error or, with `skip_missing`,
    are left out and counted.
    """
    names = dict.fromkeys([*labels.events.recordings, *labels.folds])
    paths = match_recordings(labels, recordings)
    if missing := [name for name in names if name not in paths]:
        if not (skip_missing and paths):
            if namesakes := _namesakes(missing[0], recordings):
                raise InputError(
                    f"{labels.source}: has labels for {missing[0]!r}, which is another recording "
                    f"than {first_few(namesakes)}; add it to the inputs, or correct its folder"
                )
            raise InputError(
                f"{labels.source}: has labels for {first_few(missing)}, but there is no such "
                "recording among the inputs; add it, remove its labels, or let extract skip it "
                "with --keep-going"
            )
        log.warning(
            "%s: %d labelled recording(s) are missing, and are skipped: %s",
            labels.source,
            len(missing),
            first_few(missing),
        )
        folds = {name: fold for name, fold in labels.folds.items() if name in paths}
        found = [name for name in labels.events.recordings if name in paths]
        labels = replace(labels.for_recordings(found), folds=folds)
    return labels.with_recording_names(paths)


def match_recordings(labels: Labels, recordings: Sequence[Recording]) -> dict[str, str]:
    """For each name in the labels that stands for one of the recordings, that one's path."""
    # A name that is typed exactly as a recording's stands for its whole path.
    exact = {recording.name: recording.path for recording in recordings}
    wanted = {exact.get(name, name): name for name in [*labels.events.recordings, *labels.folds]}
    matches = match_names(wanted, exact.values(), where=labels.source, beside=labels.source)
    return {wanted[name]: path for name, path in matches.items()}


def _namesakes(name: str, recordings: Sequence[Recording]) -> list[str]:
    return [recording.name for recording in recordings if stem(recording.path) == stem(name)]


@dataclass(frozen=True)
class Layout:
    """A recognised data set. `read_labels` is not called if only the recordings are wanted."""

    root: Path
    recordings: list[Recording]
    read_labels: Callable[[LabelOptions], Labels | None]
    validation_folds: dict[int, int] = field(default_factory=dict)
    is_published: bool = True


def recordings_below(root: Path, folder: str, suffixes: Container[str]) -> list[Recording]:
    """The recordings in one folder of a data set, named relative to its root."""
    prefix = f"{folder}/" if folder else ""
    names = [prefix + name for name in files_below(root / folder, suffixes)]
    absolute = root.resolve().as_posix().rstrip("/")
    return [Recording(name, f"{absolute}/{name}") for name in names]
