"""TAU Spatial Sound Events 2019: `mic_dev/` or `foa_dev/` beside `metadata_dev/`, and `_eval`."""

import logging
import re
from collections.abc import Container
from dataclasses import replace
from functools import partial
from pathlib import Path

from sedtool.core.labels import LabelOptions
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.reading import join, label_files
from sedtool.io.datasets.layout import Labels, Layout, recordings_below

log = logging.getLogger(__name__)

# In order of preference, for a root that holds several.
AUDIO_FOLDERS = ("mic_dev", "foa_dev", "mic_eval", "foa_eval")
# Where the evaluation archives put their audio.
NESTED = ("proj", "asignal", "DCASE2019", "dataset")
ARRAYS = {"mic": "tetrahedral", "foa": "foa"}
VALIDATION_FOLDS = {1: 2, 2: 3, 3: 4, 4: 1}


def recognise(folder: Path, suffixes: Container[str]) -> Layout | None:
    if folder.resolve().name in AUDIO_FOLDERS or folder.name in AUDIO_FOLDERS:
        folder = folder if folder.name in AUDIO_FOLDERS else folder.resolve()
        root, present = folder.parent, [folder.name]
        if root.parts[-len(NESTED) :] == NESTED:
            root, present = folder.parents[len(NESTED)], ["/".join([*NESTED, folder.name])]
    else:
        places = [*AUDIO_FOLDERS, *("/".join([*NESTED, name]) for name in AUDIO_FOLDERS)]
        root, present = folder, [place for place in places if (folder / place).is_dir()]
    if not present:
        return None
    if present[1:]:
        log.info("%s: using %s; for another part, give its folder", root, present[0])
    array, part = present[0].rpartition("/")[2].split("_")
    recordings = recordings_below(root, present[0], suffixes)
    validation = {}
    if part == "dev":
        splits = [re.search(r"/split(\d+)_[^/]*$", recording.name) for recording in recordings]
        recordings = [
            replace(recording, fold=int(split[1]) if split else None)
            for recording, split in zip(recordings, splits, strict=True)
        ]
        present_folds = {recording.fold for recording in recordings}
        validation = dict(VALIDATION_FOLDS) if present_folds == VALIDATION_FOLDS.keys() else {}
    read_labels = partial(_read_labels, root / f"metadata_{part}")
    return Layout(root, recordings, read_labels, validation, ARRAYS[array])


def _read_labels(folder: Path, options: LabelOptions) -> Labels | None:
    files = label_files(folder) if folder.is_dir() else []
    documents = [Document(str(file), file.stem, options) for file in files]
    return Labels(str(folder), join(documents)) if documents else None
