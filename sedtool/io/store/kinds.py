"""Sort the paths that a command is given by the kind of file that each is."""

from collections import defaultdict
from pathlib import Path

from sedtool.core.errors import InputError
from sedtool.core.paths import Paths, as_paths
from sedtool.io.names import ARRAY_SUFFIXES, AUDIO_SUFFIXES
from sedtool.io.signature import is_hdf5
from sedtool.io.store.container import Container

AUDIO = "audio"


def by_kind(paths: Paths, *accepted: str) -> dict[str, list[Path]]:
    """Return the paths of each kind, and refuse any whose kind is not `accepted`.

    A kind is the one that a stored file states, or `AUDIO` for any other file or folder.
    """
    found = defaultdict(list)
    for path in as_paths(paths):
        recording = path.suffix.lower() in AUDIO_SUFFIXES or path.suffix.lower() in ARRAY_SUFFIXES
        kind = Container(path).kind if not recording and is_hdf5(path) else AUDIO
        if kind not in accepted:
            if not path.exists():
                raise InputError(f"{path}: no such file; check the path")
            fact = "is not a sedtool file" if kind == AUDIO else f"is a {kind} file"
            wanted = " or ".join(accepted)
            raise InputError(f"{path}: {fact}; this command takes {wanted}")
        found[kind].append(path)
    return found
