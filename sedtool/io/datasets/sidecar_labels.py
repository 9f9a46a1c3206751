"""Label files that lie beside their recordings and are named after them."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.core.wording import first_few
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.label_files import recording_name, without_other_files
from sedtool.io.annotations.reading import (
    label_suffixes,
    may_hold_labels,
    parse_documents,
    with_relevant_columns,
)
from sedtool.io.datasets.clip_folders import CLIP_NAME
from sedtool.io.datasets.layout import tie_labels
from sedtool.io.folders import is_hidden
from sedtool.io.names import fold_case, has_extension, stem, suffix

log = logging.getLogger(__name__)


def labels_beside(recordings: Sequence[Recording], options: LabelOptions) -> Iterator[Labels]:
    """The labels of each folder that has some, tied to that folder's recordings.

    Label files that are named after no recording are mentioned.
    """
    folders = defaultdict(list)
    for recording in recordings:
        folders[_folder(recording.path)].append(recording)
    suffixes = label_suffixes(options)
    documents, unused = [], []
    mentioned: set[str] = set()
    for folder, inputs in folders.items():
        names = sorted(n for n in os.listdir(f"{folder}/") if not is_hidden(n))  # noqa: PTH208
        wanted = {_key(recording.path) for recording in inputs}
        present = wanted | {_key(name) for name in names if has_extension(name)}
        texts = [name for name in names if suffix(name) in suffixes]
        candidates = set(without_other_files(texts))
        for name in texts:
            path, plain = f"{folder}/{name}", name.rpartition(".")[0]
            owner = plain if _key(plain) in present else recording_name(name)
            if owner != plain and name not in candidates:
                continue
            if _key(owner) in wanted and may_hold_labels(path, options):
                documents.append(
                    Document(path, owner, options, beside_audio=True, mentioned=mentioned)
                )
            elif (
                _key(owner) not in present and name in candidates and may_hold_labels(path, options)
            ):
                unused.append(path)
    # Deleting or moving a clip is how it is rejected, and that leaves its table behind.
    if unused := [path for path in unused if not CLIP_NAME.search(f"{recording_name(path)}.wav")]:
        log.warning(
            "not used, since no recording has the same name: %s; "
            "give a table of labels with --labels, or name each file after its recording",
            first_few(unused),
        )
    for folder, group in groupby(with_relevant_columns(documents), lambda each: _folder(each.path)):
        yield tie_labels(parse_documents(list(group), source=folder), folders[folder])


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _key(name: str) -> str:
    return fold_case(stem(name))
