"""What can be wrong with an audio file that libsndfile would silently read only in part."""

import re
from dataclasses import dataclass
from typing import BinaryIO

# Each completes "FILE: ...".
CUT = "is cut short"
UNFINISHED = "holds more audio than its header says, as when a recorder loses power"
JOINED = "holds more audio than its header says, as when two files are joined"
WRONG_LENGTH = "has a wrong length in its header"

# Up to this many zero bytes may follow the audio.
PADDING = 4096
MAX_OGG_PAGE = 65307


@dataclass(frozen=True)
class Diagnosis:
    """A file's `fault`, if it has one, and how to present the file so that all its audio is read.

    The audio begins at byte `start`, and `patch` is a position with the bytes that belong there.
    `samples` is the true length, where it is known better than from the header.
    """

    fault: str | None = None
    start: int = 0
    patch: tuple[int, bytes] | None = None
    samples: int | None = None


def read_at(file: BinaryIO, position: int, length: int) -> bytes:
    file.seek(max(position, 0))
    return file.read(length)


def logged_fault(log: str) -> str | None:
    """The fault of a W64, AIFF or AU file, whose claimed and true size are in libsndfile's log."""
    sizes = re.search(r"(?:riff|FORM|SSND|Data Size) *: (\d+) \(should be (\d+)\)", log)
    if sizes is None or abs(int(sizes[1]) - int(sizes[2])) <= 8:
        return None
    return CUT if int(sizes[1]) > int(sizes[2]) else UNFINISHED


def ogg_fault(file: BinaryIO, size: int) -> str | None:
    """The fault of an Ogg file, whose last page has to be whole and to end the first stream."""
    tail = read_at(file, size - 2 * MAX_OGG_PAGE, 2 * MAX_OGG_PAGE)
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        return CUT
    if page[14:18] != read_at(file, 14, 4):
        return "holds several Ogg streams, of which only the first can be read"
    return None if page[5] & 4 else CUT
