"""TAU Spatial Sound Events 2019: four splits in the files' names, and a list of events for each."""

import re
from collections.abc import Container
from dataclasses import replace
from functools import partial
from pathlib import Path

from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import Labels
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.reading import label_files, parse_documents
from sedtool.io.datasets.layout import Layout
from sedtool.io.datasets.seld_folders import find_folders

VALIDATION_FOLDS = {1: 2, 2: 3, 3: 4, 4: 1}


def recognise(folder: Path, suffixes: Container[str]) -> Layout | None:
    if (folders := find_folders(folder)) is None:
        return None
    recordings = folders.recordings(suffixes)
    validation = {}
    if folders.part == "dev":
        splits = [re.search(r"/split(\d+)_[^/]*$", recording.name) for recording in recordings]
        recordings = [
            replace(recording, fold=int(split[1]) if split else None)
            for recording, split in zip(recordings, splits, strict=True)
        ]
        present_folds = {recording.fold for recording in recordings}
        validation = dict(VALIDATION_FOLDS) if present_folds == VALIDATION_FOLDS.keys() else {}
    return Layout(folders.root, recordings, partial(_read_labels, folders.metadata), validation)


def _read_labels(folder: Path, options: LabelOptions) -> Labels | None:
    files = label_files(folder) if folder.is_dir() else []
    documents = [Document(str(file), file.stem, options) for file in files]
    return parse_documents(documents, source=str(folder)) if documents else None
