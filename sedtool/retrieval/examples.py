"""The examples of a search, from label files and from clips."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import END, Labels
from sedtool.core.paths import Source
from sedtool.core.recording import Recording
from sedtool.core.wording import first_few
from sedtool.io.annotations.reading import label_inputs
from sedtool.io.datasets.finding import find_dataset, find_labels, find_recordings
from sedtool.io.datasets.folder_tags import folder_class
from sedtool.io.folders import files_below
from sedtool.io.names import AUDIO_SUFFIXES, match_names, suffix

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_EXAMPLES = 50  # of one class and status


@dataclass(frozen=True)
class Example:
    """A stretch of an audio file. A clip has the `offset` `END`.

    `status` is present, absent or unsure. An absent example without a label holds for all classes.
    """

    path: str
    onset: float
    offset: float
    label: str | None
    status: str = "present"

    @property
    def is_clip(self) -> bool:
        return self.offset == END


def read_examples(
    paths: Sequence[Path], audio: Source | None, archive: Sequence[Recording], options: LabelOptions
) -> list[Example]:
    """Return the examples in label files, in clips, and in folders of either."""
    if not paths:
        raise UsageError("no examples; give --examples a label file, or clips of the sound")
    clips = [path for path in paths if _holds_audio(path)]
    examples = _from_audio(clips, options) if clips else []
    for path in paths:
        if path not in clips:
            examples += _rows(_with_audio(find_labels(path, options=options), path, audio, archive))
    if not any(example.status == "present" for example in examples):
        raise InputError(f"{paths[0]}: has no example of a sound to find; add at least one")
    return list(dict.fromkeys(examples))


def example_files(paths: Sequence[Path], options: LabelOptions) -> list[Path]:
    """Return the files among the examples, which an output must not replace."""
    labels = [file for path in paths if path.is_dir() for file in label_inputs(path, options)]
    return [*paths, *labels]


def examples_to_learn(examples: Sequence[Example]) -> list[Example]:
    """Return the present and absent examples of the classes to find, a limited number of each."""
    wanted = {None, *(example.label for example in examples if example.status == "present")}
    groups = defaultdict(list)
    for example in examples:
        if example.status != "unsure" and example.label in wanted:
            groups[example.label, example.status].append(example)
    if any(len(group) > MAX_EXAMPLES for group in groups.values()):
        log.info("learning from %d evenly spread examples where there are more", MAX_EXAMPLES)
    return [example for group in groups.values() for example in spread(group, MAX_EXAMPLES)]


def spread(items: Sequence[T], most: int) -> list[T]:
    """Return a limited number of the items, at even distances."""
    return [items[i] for i in np.linspace(0, len(items) - 1, min(most, len(items)), dtype=int)]


def _holds_audio(path: Path) -> bool:
    if path.is_dir():
        return bool(files_below(path, AUDIO_SUFFIXES))
    return suffix(path.name) in AUDIO_SUFFIXES


def _from_audio(paths: Sequence[Path], options: LabelOptions) -> list[Example]:
    """Return the labelled events of the recordings that have labels, and the others as clips."""
    dataset = find_dataset(paths, tags_from_folders=True, options=options)
    labels = dataset.labels.with_recording_names({r.name: r.path for r in dataset.recordings})
    negatives = [r.path for r in dataset.recordings if folder_class(r.path) is None]
    examples = _rows(labels)
    labelled = {example.path for example in examples}
    return examples + [Example(p, 0, END, None, "absent") for p in negatives if p not in labelled]


def _rows(labels: Labels) -> list[Example]:
    tables = labels.by_status() | {"present": labels.occurrences}
    return [
        Example(path, event.onset, event.offset, event.label, status)
        for status, table in tables.items()
        for path, event in table
    ]


def _with_audio(
    labels: Labels, source: Path, audio: Source | None, archive: Sequence[Recording]
) -> Labels:
    """Return the labels with each recording that has rows named by its audio file's full path."""
    folder = source if source.is_dir() else source.parent
    names = list(dict.fromkeys(example.path for example in _rows(labels)))
    paths: dict[str, str] = {}

    def match(known: Sequence[Recording]) -> None:
        waiting = [name for name in names if name not in paths]
        paths.update(match_names(waiting, [r.path for r in known], where=str(source)))

    if audio is not None:
        match(find_recordings([audio]))
    else:
        for name in names:
            if file := next(filter(Path.is_file, (Path(name), folder / name)), None):
                paths[name] = find_recordings([file])[0].path
        beside = [file for file in folder.iterdir() if suffix(file.name) in AUDIO_SUFFIXES]
        match(find_recordings(beside) if beside else ())
    if len(paths) < len(names):
        match(archive)
    if missing := [name for name in names if name not in paths]:
        raise InputError(
            f"{source}: has examples in {first_few(missing)}, whose audio is not found; "
            "give --audio the folder that holds it"
        )
    return labels.with_recording_names(paths)
