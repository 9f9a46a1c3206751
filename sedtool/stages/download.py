"""Fetch a published data set, verify it and unpack it."""

import logging
from collections.abc import Sequence
from pathlib import Path

from sedtool.core.errors import choose
from sedtool.execution.progress import progress
from sedtool.io.downloads.installing import Installer
from sedtool.io.downloads.published import DATASETS

log = logging.getLogger(__name__)


def download(
    name: str,
    folder: str | Path,
    *,
    parts: Sequence[str] = (),
    mirror: str | None = None,
    keep_archives: bool = False,
    force: bool = False,
) -> list[Path]:
    """The folder of each part, ready for `extract`. What is already there is not fetched again.

    `mirror` is the address of a folder that holds the archives under their own names. `force`
    fetches everything anew, and replaces files that were edited.
    """
    dataset, folder = choose(DATASETS, name, "data set"), Path(folder)
    chosen = [choose(dataset.parts, part, "part") for part in parts or list(dataset.parts)[:1]]
    log.info("%s. Licence: %s", dataset.title, dataset.licence)
    log.info("please cite %s", dataset.credit)
    installer = Installer(
        folder=folder, mirror=mirror, keep_archives=keep_archives, force=force, progress=progress
    )
    for archives in chosen:
        for archive in archives:
            installer.install(archive)
    return [folder / archives[0].folder for archives in chosen]
