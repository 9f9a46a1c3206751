"""Our own layout: `labels.tsv`, recordings at any depth below it, and perhaps `dataset.toml`."""

from collections.abc import Container
from functools import partial
from pathlib import Path

from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import Labels
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.label_files import recording_name
from sedtool.io.annotations.reading import parse_document
from sedtool.io.datasets.layout import Layout, recordings_below

LABELS = "labels.tsv"


def recognise(folder: Path, suffixes: Container[str]) -> Layout | None:
    if not (folder / LABELS).is_file():
        return None
    recordings = recordings_below(folder, "", suffixes)
    read_labels = partial(read_table, folder / LABELS)
    return Layout(folder, recordings, read_labels, is_published=False)


def read_table(path: Path, options: LabelOptions) -> Labels:
    """One file of labels, with the folds in its `fold` column if it has one."""
    return parse_document(Document(str(path), recording_name(path.name), options))
