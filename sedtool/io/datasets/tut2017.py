"""TUT Sound Events 2017 (and 2016): `audio/SCENE/`, with lists in `evaluation_setup/`."""

import re
from collections.abc import Container
from dataclasses import replace
from functools import partial
from pathlib import Path

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import Labels
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.reading import label_files, parse_document, parse_documents
from sedtool.io.datasets.layout import Layout, recordings_below
from sedtool.io.names import rename_recordings


def recognise(folder: Path, suffixes: Container[str]) -> Layout | None:
    lists = (folder / "evaluation_setup").is_dir() or (folder / "meta.txt").is_file()
    if not (lists and (folder / "audio").is_dir()):
        return None
    recordings = recordings_below(folder, "audio", suffixes)
    tests = [path.name for path in folder.glob("evaluation_setup/*_test.txt")]
    if tests and not any("fold" in name for name in tests):
        recordings = [replace(recording, in_evaluation_set=True) for recording in recordings]
    names = [recording.name for recording in recordings]
    return Layout(folder, recordings, partial(_read_labels, folder, names))


def _read_labels(root: Path, names: list[str], options: LabelOptions) -> Labels | None:
    setup = root / "evaluation_setup"
    folds: dict[str, int] = {}
    tested: list[str] = []
    for path in sorted(setup.glob("[!.]*.txt")):
        if found := re.search(r"(?:fold(\d+))?_(test|evaluate)\.txt$", path.name):
            listed = parse_document(Document(str(path), options=LabelOptions(format="dcase")))
            for name in rename_recordings(listed.events, names, where=str(path)).recordings:
                tested.append(name)
                if found[1] and folds.setdefault(name, int(found[1])) != int(found[1]):
                    raise InputError(
                        f"{path}: {name!r} is tested in fold {folds[name]} too; keep it in one"
                    )

    source, files = _label_files(root)
    if not files:
        return Labels(str(setup), EventTable.of({}), folds) if folds else None
    documents = [Document(str(f), f"{f.parent.name}/{f.stem}", options) for f in files]
    labels = parse_documents(documents, source=str(source))
    events = rename_recordings(labels.events, names, where=str(source))
    # The lists of events cannot show a recording that has none, but the test lists do.
    annotated = dict.fromkeys([*events.recordings, *tested])
    return Labels(str(source), events.reindex(recordings=list(annotated)), folds)


def _label_files(root: Path) -> tuple[Path, list[Path]]:
    """The best source of labels, and its files. The archives hold the same ones up to 3 times."""
    if (root / "meta.txt").is_file():
        return root / "meta.txt", [root / "meta.txt"]
    if lists := sorted((root / "evaluation_setup").glob("[!.]*evaluate.txt")):
        return root / "evaluation_setup", lists
    return root / "meta", label_files(root / "meta") if (root / "meta").is_dir() else []
