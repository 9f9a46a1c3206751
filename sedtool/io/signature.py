"""Tell a file's kind by its first bytes, without the slow import of the library that reads it."""

from pathlib import Path

HDF5 = b"\x89HDF\r\n\x1a\n"


def opening(path: Path, size: int) -> bytes:
    """Return a plain file's first bytes, and none of a pipe, which can be read only once."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(size)


def is_hdf5(path: Path) -> bool:
    return opening(path, len(HDF5)) == HDF5
