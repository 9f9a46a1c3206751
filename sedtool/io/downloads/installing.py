"""Put the files of a published archive into a folder, without doing anything twice."""

import filecmp
import logging
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from sedtool.core.errors import InputError
from sedtool.io.downloads.fetching import ProgressMeter, fetch, has_checksum
from sedtool.io.downloads.published import Archive, FinchSongs
from sedtool.io.writer.atomic import replacing
from sedtool.io.writer.outputs import draft_folder, file_names, refuse_file_as_folder

log = logging.getLogger(__name__)

# Holds the archives while they are fetched and, for each one unpacked, the list of its files.
STATE = ".sedtool-download"


@dataclass(frozen=True, kw_only=True)
class Installer:
    """With `force`, files that differ from the published ones are replaced."""

    folder: Path
    mirror: str | None
    keep_archives: bool
    force: bool
    progress: ProgressMeter

    def install(self, archive: Archive | FinchSongs) -> None:
        """Fetch and unpack the archive, unless all its files are there."""
        refuse_file_as_folder(self.folder)
        state = self.folder / STATE
        state.mkdir(parents=True, exist_ok=True)
        listing = state / f"{list(archive.files)[-1]}.txt"
        with FileLock(state / "lock"):
            if listing.exists() and not self.force:
                listed = listing.read_text(encoding="utf-8").splitlines()
                if all((self.folder / name).exists() for name in listed):
                    return
            parts = [self._obtain(archive, name) for name in archive.files]
            log.info("unpacking into %s", self.folder / archive.folder)
            with draft_folder(self.folder) as scratch:
                archive.unpack(parts, scratch)
                placed = self._place(scratch, archive.folder)
            with replacing(listing) as draft:
                draft.write_text("".join(f"{name}\n" for name in placed), encoding="utf-8")
            for fetched in (part for part in parts if part.parent == state):
                if self.keep_archives:
                    fetched.replace(self.folder / fetched.name)
                else:
                    fetched.unlink()

    def _obtain(self, archive: Archive | FinchSongs, name: str) -> Path:
        """One verified file of the archive. One that the user put in the folder is used."""
        given, fetched, md5 = self.folder / name, self.folder / STATE / name, archive.files[name]
        if given.exists():
            if not has_checksum(given, md5):
                raise InputError(
                    f"{given}: does not have the published checksum; remove it and try again"
                )
            return given
        if not (fetched.exists() and has_checksum(fetched, md5)):
            address = self.mirror or archive.address(name)
            remedy = f"try again, give --mirror, or put the file in {self.folder} yourself"
            url = f"{address.rstrip('/')}/{name}"
            fetch(url, md5, fetched, progress=self.progress, remedy=remedy)
        return fetched

    def _place(self, scratch: Path, name: str) -> list[str]:
        """Move the files of the unpacked folder `name` into place, and return their names."""
        found = [p for p in scratch.rglob(name) if p.is_dir() and "__MACOSX" not in p.parts]
        source = min(found, key=lambda path: len(path.parts), default=scratch)
        files = {f"{name}/{inner}": source / inner for inner in file_names(source)}
        for placed, file in files.items():
            target = self.folder / placed
            if self.force or not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
            elif not filecmp.cmp(file, target, shallow=False):
                log.warning("%s: differs from the published file; --force replaces it", target)
        return list(files)
