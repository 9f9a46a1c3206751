"""Our own layout: `labels.tsv`, recordings at any depth below it, and perhaps `dataset.toml`."""

import tomllib
from collections.abc import Container
from functools import partial
from pathlib import Path

from sedtool.core.errors import InputError, suggest
from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import Labels
from sedtool.io.annotations.document import Document, recording_name
from sedtool.io.annotations.reading import parse_document
from sedtool.io.datasets.layout import Layout, recordings_below

LABELS = "labels.tsv"
SETTINGS = "dataset.toml"
ARRAYS = ("tetrahedral", "foa")


def recognise(folder: Path, suffixes: Container[str]) -> Layout | None:
    if not (folder / LABELS).is_file():
        return None
    recordings = recordings_below(folder, "", suffixes)
    read_labels = partial(read_table, folder / LABELS)
    return Layout(folder, recordings, read_labels, array=_array(folder / SETTINGS))


def read_table(path: Path, options: LabelOptions) -> Labels:
    """One file of labels, with the folds in its `fold` column if it has one."""
    return parse_document(Document(str(path), recording_name(path.name), options))


def _array(path: Path) -> str | None:
    if not path.is_file():
        return None
    try:
        settings = tomllib.loads(Document(str(path)).text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'{path}: is not TOML ({error}); write array = "foa", say') from None
    if unknown := settings.keys() - {"array"}:
        key = min(unknown)
        raise InputError(f"{path}: unknown key {key!r}; {suggest(key, ['array'])}")
    array = settings.get("array")
    if array not in (None, *ARRAYS):
        raise InputError(f"{path}: unknown array {array!r}; {suggest(str(array), ARRAYS)}")
    return array
