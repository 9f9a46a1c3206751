"""Label files that lie beside their recordings and are named after them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.io.annotations.document import Document, recording_name
from sedtool.io.annotations.reading import label_suffixes, parse_documents
from sedtool.io.datasets.layout import tie_labels
from sedtool.io.folders import is_hidden
from sedtool.io.names import fold_case, stem, suffix


def labels_beside(recordings: Sequence[Recording], options: LabelOptions) -> Iterator[Labels]:
    """The labels of each folder that has some, tied to that folder's recordings."""
    folders = defaultdict(list)
    for recording in recordings:
        folders[recording.path.rpartition("/")[0]].append(recording)
    suffixes = label_suffixes(options)
    for folder, own in folders.items():
        stems = {fold_case(stem(recording.path)) for recording in own}
        documents = [
            Document(f"{folder}/{name}", recording_name(name), options)
            for name in sorted(os.listdir(f"{folder}/"))  # noqa: PTH208
            if suffix(name) in suffixes
            and not is_hidden(name)
            and fold_case(stem(recording_name(name))) in stems
        ]
        if documents:
            yield tie_labels(parse_documents(documents, source=folder), own)
