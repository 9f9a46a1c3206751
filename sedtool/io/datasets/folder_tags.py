"""Tags from the folders that recordings lie in."""

from collections.abc import Sequence
from pathlib import PurePath

from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.io.annotations.document import tidy_label

NEGATIVE_FOLDERS = ("noise", "background", "other")


def folder_class(path: str) -> str | None:
    """The class that a file's folder is named after, or None for a folder of negatives."""
    name = tidy_label(PurePath(path).parent.name)
    return None if name.lower() in NEGATIVE_FOLDERS else name


def folder_tags(recordings: Sequence[Recording]) -> Labels:
    """The labels that tag each recording, named by its path, with its folder."""
    classes = {recording.path: folder_class(recording.path) for recording in recordings}
    return Labels.of_tags("the folders", {p: [name] if name else [] for p, name in classes.items()})
