"""The paths that users name with -o, and the rules for what may be overwritten there.

An input is never overwritten. Without `force`, an existing file is replaced only if it is empty, or
an unedited earlier output of the same kind. Create an output before the work starts, since that is
when it refuses.
"""

import filecmp
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from sedtool.core.errors import InputError, UsageError
from sedtool.core.paths import Source
from sedtool.io.signature import is_hdf5
from sedtool.io.writer.atomic import move_files, replacing, scratch_folder
from sedtool.io.writer.receipts import Receipt


class OutputFile:
    """A file to write. `kind` is a noun for its content, such as "model" or "detections"."""

    def __init__(
        self, path: Source, kind: str, *, inputs: Iterable[Source], force: bool = False
    ) -> None:
        self.path, self.kind, self.force = Path(path), kind, force
        if self.path.is_dir():
            raise UsageError(f"{self.path}: is a folder; give -o the name of a file")
        refuse_inputs([self.path], inputs)
        self._refuse_if_not_ours()

    @property
    def is_stream(self) -> bool:
        """Whether it is a device or a named pipe, which is written to and never replaced."""
        return self.path.exists() and not self.path.is_file()

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yield a path to write to, which becomes the output if the block ends without an error."""
        if self.is_stream:
            yield self.path
            return
        with replacing(self.path) as draft:
            yield draft
            self._refuse_if_not_ours()  # Someone may have saved a file there during the work.
            if not is_hdf5(draft):
                Receipt(self.path, self.kind).add({"": draft})

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Yield the draft as a UTF-8 text stream."""
        with self.draft() as draft, open_text(draft) as stream:
            yield stream

    def live_text(self) -> TextIO:
        """Open the output itself, for a log that is read while it grows.

        A live log cannot be made again, so it gets no receipt and only `force` replaces it.
        """
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return open_text(self.path)

    def _refuse_if_not_ours(self) -> None:
        if self.force or not _holds_data(self.path):
            return
        stored = _stored_kind(self.path)
        if stored and stored != self.kind:
            raise UsageError(
                f"{self.path}: is a {stored} file; give -o another name, or replace it with --force"
            )
        if not stored and not Receipt(self.path, self.kind).covers("", self.path):
            raise _not_ours(self.path, remedy="another name")


class OutputFolder:
    """A folder to add files to, each under the rules of `OutputFile`. Other files in it stay."""

    def __init__(
        self, path: Source, kind: str, *, inputs: Iterable[Source], force: bool = False
    ) -> None:
        self.path, self.kind, self.force = Path(path), kind, force
        self._inputs = list(inputs)
        refuse_file_as_folder(self.path)

    def check(self, names: Iterable[str], drafts: Path | None = None) -> None:
        """Refuse if one of the files may not be written. Call it early where the names are known.

        A file that is identical to its counterpart in `drafts` is no loss, whoever wrote it.
        """
        targets = {name: self.path / name for name in names}
        refuse_inputs(targets.values(), self._inputs)
        receipt = Receipt(self.path, self.kind)
        for name, target in targets.items():
            if target.is_dir():
                raise UsageError(f"{target}: is a folder; give -o another folder")
            if self.force or not _holds_data(target) or receipt.covers(name, target):
                continue
            if not (drafts and filecmp.cmp(drafts / name, target, shallow=False)):
                raise _not_ours(target, remedy="another folder")

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yield an empty folder to fill. All its files are checked before the first is moved."""
        with draft_folder(self.path) as draft:
            yield draft
            names = file_names(draft)
            self.check(names, draft)
            Receipt(self.path, self.kind).add({name: draft / name for name in names})
            self.path.mkdir(parents=True, exist_ok=True)
            move_files(names, draft, self.path)


@contextmanager
def draft_folder(target: Path) -> Iterator[Path]:
    """Yield an empty temporary folder on the file system of the folder `target`."""
    real = target.resolve()
    with scratch_folder(real if real.is_dir() else real.parent, for_output=target) as scratch:
        (scratch / "files").mkdir()
        yield scratch / "files"


def file_names(folder: Path) -> list[str]:
    """Return the files below a folder, as sorted relative names with forward slashes."""
    return sorted(
        prefix + name
        for parent, _, names in os.walk(folder)
        for prefix in [f"{Path(parent).relative_to(folder).as_posix()}/".removeprefix("./")]
        for name in names
    )


def open_text(path: Path) -> TextIO:
    """Open a file for writing UTF-8. File names that are not UTF-8 keep their bytes."""
    return path.open("w", encoding="utf-8", errors="surrogateescape", newline="")


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Source]) -> None:
    """Refuse if one of the output files is an input, under any name."""
    existing = {_identity(path): path for path in outputs if path.is_file()}
    for path in inputs if existing else ():
        if output := existing.get(_identity(path)):
            raise UsageError(f"{output}: is also an input; give -o another name")


def refuse_file_as_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise UsageError(f"{nearest}: is a file; give -o the name of a folder")


def _identity(path: Source) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116
        return status.st_dev, status.st_ino
    return None


def _holds_data(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _stored_kind(path: Path) -> str | None:
    """Return the kind that one of our HDF5 files states, and None for any other file."""
    if is_hdf5(path):
        from sedtool.io.store.container import Container  # h5py is slow to import.

        with suppress(InputError):
            return Container(path).kind
    return None


def _not_ours(path: Path, *, remedy: str) -> UsageError:
    return UsageError(
        f"{path}: exists, and is not an unedited output of this command; "
        f"give -o {remedy}, or replace it with --force"
    )
