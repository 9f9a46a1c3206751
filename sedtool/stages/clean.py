"""See what takes the space in `sedtool-out`, and free it."""

import logging
from dataclasses import replace
from pathlib import Path

from sedtool.core.errors import InputError, UsageError, choose
from sedtool.io.store import features, model, probabilities
from sedtool.io.store.housekeeping import (
    EMBEDDINGS,
    UNFINISHED,
    FolderEntry,
    delete_entry,
    list_entries,
)
from sedtool.io.store.workspace import DEFAULT_FOLDER

log = logging.getLogger(__name__)

# What each value of `delete` stands for. Only "models" includes a model.
DELETABLE = {
    "superseded": lambda entry: entry.superseded,
    "features": lambda entry: entry.kind == features.KIND,
    "probabilities": lambda entry: entry.kind == probabilities.KIND,
    "embeddings": lambda entry: entry.kind == EMBEDDINGS,
    "unfinished": lambda entry: entry.kind == UNFINISHED,
    "models": lambda entry: entry.kind == model.KIND,
}


def clean(
    folder: str | Path | None = None,
    *,
    delete: str | list[str] | None = None,
    older_than: float = 0,
) -> list[FolderEntry]:
    """Return what is in the default output folder, after deleting what `delete` names.

    That is any of "superseded", "features", "probabilities", "embeddings", "unfinished" and
    "models". Files that were written or up to date in the last `older_than` days stay. So does
    whatever sedtool did not write and name itself, and whatever a running command is using.
    """
    names = [delete] if isinstance(delete, str) else delete or []
    wanted = [choose(DELETABLE, name, "thing to delete") for name in names]
    if older_than and not wanted:
        raise UsageError("--older-than limits what is deleted; add --delete WHAT")
    if folder is None and not DEFAULT_FOLDER.exists():
        return []
    if not Path(folder := folder or DEFAULT_FOLDER).is_dir():
        raise InputError(f"{folder}: is not a folder; name one such as {DEFAULT_FOLDER}")
    entries = []
    for entry in list_entries(Path(folder)):
        if entry.days >= older_than and any(matches(entry) for matches in wanted):
            entry = replace(entry, deleted=delete_entry(entry))
            if not entry.deleted:
                log.warning("%s: is kept, since a running command is using it", entry.path)
        entries.append(entry)
    return entries
