"""Fetch a published data set, verify it and unpack it."""

import filecmp
import logging
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import pooch
import requests
from filelock import FileLock

from sedtool.core.errors import InputError, choose
from sedtool.io.atomic import replacing
from sedtool.io.datasets.archives import unpack
from sedtool.io.datasets.published import DATASETS, HOST, Archive

log = logging.getLogger(__name__)

# For each unpacked archive, the list of its files.
RECEIPTS = ".sedtool-download"


def download(
    name: str,
    folder: str | Path,
    *,
    parts: Sequence[str] = (),
    mirror: str | None = None,
    keep_archives: bool = False,
) -> list[Path]:
    """The folder of each part, ready for `extract`. What is already there is not fetched again.

    `mirror` is the address of a folder that holds the archives under their own names.
    """
    dataset, folder = choose(DATASETS, name, "data set"), Path(folder)
    chosen = [choose(dataset.parts, part, "part") for part in parts or list(dataset.parts)[:1]]
    log.info("%s. Licence: %s", dataset.title, dataset.licence)
    log.info("please cite %s", dataset.credit)
    (folder / RECEIPTS).mkdir(parents=True, exist_ok=True)
    with FileLock(folder / RECEIPTS / "lock"):
        for archive in (archive for archives in chosen for archive in archives):
            _install(archive, folder, mirror, keep_archives)
    return [folder / archives[0].folder for archives in chosen]


def _install(archive: Archive, folder: Path, mirror: str | None, keep_archives: bool) -> None:
    receipt = folder / RECEIPTS / f"{list(archive.files)[-1]}.txt"
    if receipt.exists():
        listed = receipt.read_text(encoding="utf-8").splitlines()
        if all((folder / name).exists() for name in listed):
            return
    address = mirror.rstrip("/") if mirror else f"{HOST}/record/{archive.record}/files"
    # An archive that the user put in the folder is used, and stays as it is.
    paths = [
        _verified(folder / name, md5)
        if (folder / name).exists()
        else _fetched(f"{address}/{name}", md5, folder / RECEIPTS)
        for name, md5 in archive.files.items()
    ]

    log.info("unpacking %s", paths[-1].name)
    scratch = folder / RECEIPTS / "unpacked"
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        unpack(paths, scratch)
        placed = _place(scratch, archive.folder, folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    with replacing(receipt) as draft:
        draft.write_text("".join(f"{name}\n" for name in placed), encoding="utf-8")
    for path in paths:
        if path.parent != folder and keep_archives:
            path.replace(folder / path.name)
        elif path.parent != folder:
            path.unlink()


def _verified(path: Path, md5: str) -> Path:
    if pooch.file_hash(str(path), "md5") != md5:
        raise InputError(f"{path}: does not have the published checksum; remove it and try again")
    return path


def _fetched(url: str, md5: str, folder: Path) -> Path:
    name = url.rpartition("/")[2]
    log.info("fetching %s", url)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**16)
    try:
        pooch.retrieve(url, f"md5:{md5}", name, folder, downloader=downloader)
    except requests.RequestException as error:
        fact = type(error).__name__ if error.response is None else error.response.status_code
        raise InputError(
            f"{url}: cannot be fetched ({fact}); "
            f"try again, give --mirror, or put the file in {folder.parent} yourself"
        ) from error
    except ValueError as error:
        raise InputError(f"{url}: does not have the published checksum; try again") from error
    return folder / name


def _place(scratch: Path, name: str, folder: Path) -> list[str]:
    """Move the files of the unpacked folder `name` into `folder`, without replacing any."""
    found = [p for p in scratch.rglob(name) if p.is_dir() and "__MACOSX" not in p.parts]
    source = min(found, key=lambda path: len(path.parts), default=scratch)
    placed = []
    for file in sorted(path for path in source.rglob("*") if path.is_file()):
        placed.append(f"{name}/{file.relative_to(source).as_posix()}")
        target = folder / placed[-1]
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
        elif not filecmp.cmp(file, target, shallow=False):
            log.warning("%s: differs from the published file; remove it to get that one", target)
    return placed
