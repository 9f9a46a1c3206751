"""Recording names, which tables and folders spell with different folders and extensions."""

import filecmp
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from itertools import filterfalse
from pathlib import Path
from typing import TypeVar

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.wording import first_few

Table = TypeVar("Table", EventTable, FrameTable)

_READABLE = "wav wave bwf rf64 w64 flac ogg oga opus mp3 aif aiff aifc au caf m4a m4b aac"
_UNREADABLE = "wac w4v sud wma amr ape wv tta shn spx ac3 mka weba dsf"
# Audio that cannot be read is still found, so that it is named and not passed over.
UNREADABLE_SUFFIXES = frozenset(f".{extension}" for extension in _UNREADABLE.split())
AUDIO_SUFFIXES = UNREADABLE_SUFFIXES | {f".{extension}" for extension in _READABLE.split()}
ARRAY_SUFFIXES = frozenset({".npy"})
# Labels may name the file that a recording was converted from.
_NAME_SUFFIXES = AUDIO_SUFFIXES | ARRAY_SUFFIXES | {".mp4", ".webm"}


def suffix(name: str) -> str:
    """The extension in lower case, with its dot."""
    dot = name.rfind(".")
    return name[dot:].lower() if dot > 0 else ""


def without_extension(name: str) -> str:
    """The name without a known audio or array extension. Other dots belong to the name."""
    while (dot := name.rfind(".")) > 0 and name[dot:].lower() in _NAME_SUFFIXES:
        name = name[:dot]  # Twice for "a.wav.npy".
    return name


def has_extension(name: str) -> bool:
    return suffix(name) in _NAME_SUFFIXES


def parts(name: str) -> list[str]:
    """The folders and the file name of a POSIX or Windows path."""
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")] or [name]


def stem(name: str) -> str:
    """The name without its folders and extension."""
    return without_extension(name[max(name.rfind("/"), name.rfind("\\")) + 1 :])


def fold_case(text: str) -> str:
    """The text in a form for comparing, since macOS decomposes accents and Windows ignores case."""
    return unicodedata.normalize("NFC", text).casefold()


def match_names(
    names: Iterable[str], known: Iterable[str], *, where: str = "", beside: str = ""
) -> dict[str, str]:
    """For each of `names` that has one, its counterpart in `known`. No two share a counterpart.

    Folders, extensions and case count only as far as they tell recordings apart. Where they
    cannot, the error starts with `where`. Two names never match if they lead to different files
    that both exist. `beside` is the label file or folder that `names` come from, and from which
    they may lead to files too. Time is linear in the number of names.
    """
    names, known = dict.fromkeys(names), dict.fromkeys(known)
    matches = {name: name for name in names if name in known}
    if len(matches) == len(names):
        return matches
    stems = {name: fold_case(stem(name)) for name in names | known}
    wanted = {stems[name] for name in names if name not in known}
    ours, theirs = ([name for name in side if stems[name] in wanted] for side in (names, known))
    for group in _groups(ours, theirs, stems.__getitem__):
        _match_folders(*group, 1, matches, where)
    is_folder = cache(os.path.isdir)
    folder = beside and Path(beside if is_folder(beside) else Path(beside).parent).absolute()
    return {
        name: match
        for name in names
        if (match := matches.get(name)) is not None
        and not _names_another_file(name, match, is_folder)
        and not _names_another_file(match, name, is_folder)
        and not (
            folder
            and name != match
            and _is_another_file(folder.joinpath(*parts(name)[:-1], parts(match)[-1]), match)
        )
    }


def rename_recordings(table: Table, known: Iterable[str], *, where: str = "") -> Table:
    """The table with each recording named as in `known`. One that is not there keeps its name."""
    return table.with_recording_names(match_names(table.recordings, known, where=where))


def _names_another_file(name: str, path: str, is_folder: Callable[[str], bool]) -> bool:
    """Whether the file `path` exists, and `name` leads to another recording in another folder.

    The name is tried as it stands, and beside `path`: `D:/old/north/a.wav` leads to
    `data/north/a.wav` if that lies beside `data/south/a.wav`. A copy is the same recording.
    """
    if name == path or len(parts(name)) == 1:
        return False
    (*folders, file), (*path_folders, path_file) = parts(name), parts(path)
    pairs = zip(reversed(folders), reversed(path_folders), strict=False)
    if all(_folder_key(one) == _folder_key(other) for one, other in pairs):
        return False
    parent = os.path.dirname(path) or "."  # noqa: PTH120
    places = [os.path.dirname(name)]  # noqa: PTH120
    places += ["/".join([parent, *[".."] * n, *folders[-n:]]) for n in range(1, len(folders) + 1)]
    # An array is computed from audio that lies elsewhere, so only another array is its rival.
    files = {path_file} if {suffix(file), suffix(path_file)} & ARRAY_SUFFIXES else {file, path_file}
    for place in filter(is_folder, places):
        if rivals := [rival for each in files if (rival := Path(place, each)).is_file()]:
            return all(_is_another_file(rival, path) for rival in rivals)
    return False


def _is_another_file(rival: Path, path: str) -> bool:
    """Whether both files exist, and differ in content."""
    if not (rival.is_file() and Path(path).is_file()) or rival.samefile(path):
        return False
    return not filecmp.cmp(rival, path, shallow=False)


def _folder_key(folder: str) -> str:
    """A folder's name for comparing. DCASE holds each scene twice: in `mic_dev` and `foa_dev`."""
    return re.sub("^mic_", "foa_", fold_case(folder))


def _groups(
    ours: Iterable[str], theirs: Iterable[str], key: Callable[[str], Hashable]
) -> Iterator[tuple[list[str], list[str]]]:
    """The names of either side that share a key, for each key that both sides have."""
    groups: dict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, names in enumerate((ours, theirs)):
        for name in names:
            groups[key(name)][side].append(name)
    return (group for group in groups.values() if all(group))


def _match_folders(
    ours: list[str], theirs: list[str], depth: int, matches: dict[str, str], where: str
) -> None:
    """Pair names whose last `depth` parts agree, by the folders further up."""
    if len(ours) == len(theirs) == 1:
        matches[ours[0]] = theirs[0]
        return

    def folder(name: str) -> str | None:
        path = parts(name)
        return fold_case(path[-depth - 1]) if len(path) > depth else None

    settled: tuple[set[str], set[str]] = (set(), set())
    for group in _groups(ours, theirs, folder):
        if folder(group[0][0]) is None:
            _match_spellings(*group, matches, where)
        else:
            _match_folders(*group, depth + 1, matches, where)
        settled[0].update(group[0])
        settled[1].update(group[1])
    ours = [name for name in ours if name not in settled[0]]
    theirs = [name for name in theirs if name not in settled[1]]
    if not settled[0]:
        _match_spellings(ours, theirs, matches, where)
        return

    # Folders do tell recordings apart here, so the rest match only if they lie above the others.
    def lies_above(name: str, others: set[str]) -> bool:
        root = parts(name)[:-depth]
        return root == parts(min(others))[: len(root)]

    if len(ours) == len(theirs) == 1 and all(map(lies_above, ours + theirs, settled)):
        matches[ours[0]] = theirs[0]
    elif ours and theirs:
        if bare := list(filterfalse(folder, ours)):
            raise _ambiguous(bare[:1], [*theirs, *sorted(settled[1])], where)
        if bare := list(filterfalse(folder, theirs)):
            raise _ambiguous([*ours, *sorted(settled[0])], bare[:1], where)


def _match_spellings(
    ours: list[str], theirs: list[str], matches: dict[str, str], where: str
) -> None:
    """Pair names that their folders do not tell apart: by extension, and then by case."""
    spellings: list[Callable[[str], Hashable]] = [
        str,
        lambda name: parts(name)[-1],
        suffix,
        stem,
        lambda _: None,
    ]
    for spelling in spellings:
        pairs = {a[0]: b[0] for a, b in _groups(ours, theirs, spelling) if len(a) == len(b) == 1}
        matches.update(pairs)
        ours = [name for name in ours if name not in pairs]
        theirs = [name for name in theirs if name not in pairs.values()]
    if ours and theirs:
        raise _ambiguous(ours, theirs, where)


def _ambiguous(ours: list[str], theirs: list[str], where: str) -> InputError:
    name, rivals = (ours[0], theirs) if len(theirs) > 1 else (theirs[0], ours)
    place = f"{where}: " if where else ""
    return InputError(
        f"{place}the recording {name!r} could be any of {first_few(rivals)}; "
        "give the names enough of their folder or extension to tell them apart"
    )
