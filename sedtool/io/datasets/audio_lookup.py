"""Find the audio files, and the durations, of recordings that results know only by name."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sedtool.core.errors import InputError
from sedtool.core.label_options import LabelOptions
from sedtool.core.paths import Source
from sedtool.core.wording import first_few
from sedtool.io.annotations.durations import read_durations
from sedtool.io.audio.decoding import probe
from sedtool.io.datasets import find_recordings
from sedtool.io.names import AUDIO_SUFFIXES, match_names, suffix

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AudioLookup:
    """Looks in the `folder` that the user named or, without one, `near` the other inputs."""

    folder: Source | None = None
    near: Sequence[Source | None] = ()

    def find(self, hints: Mapping[str, Sequence[str]], *, unnamed: bool = False) -> dict[str, str]:
        """The path of each recording that is found. `hints` gives paths to try for each name.

        A single recording that is `unnamed` goes with a folder's only file, whatever its name.
        """
        if self.folder is not None:
            return _in_folder(list(hints), Path(self.folder), unnamed)
        places = [Path(place) for place in self.near if place]
        roots = dict.fromkeys([Path(), *(p if p.is_dir() else p.parent for p in places)])
        found = {}
        for name, paths in hints.items():
            candidates = (root / path for path in paths for root in roots)
            if audio := next(filter(_is_audio, candidates), None):
                found[name] = str(audio)
        return found


def find_durations(
    names: Sequence[str], audio: Sequence[Source], table: Source | None, options: LabelOptions
) -> tuple[dict[str, float], dict[str, str]]:
    """Each recording's seconds, and its audio file where that is known.

    They come from a `table` of durations, from the recordings among `audio`, or from the names if
    those are paths. Failing all three, both results are empty.
    """
    paths = {}
    if audio:
        paths = match_audio(names, audio)
    elif all(_is_audio(Path(name)) for name in names):
        paths = dict(zip(names, names, strict=True))
    if table is not None:
        listed = read_durations(Path(table), options)
        matches = _match_all(names, list(listed), str(table))
        return {name: listed[match] for name, match in matches.items()}, paths
    if names and not paths:
        log.warning("the recorded time is unknown; give --audio or --durations")
    return {name: audio_seconds(path) for name, path in paths.items()}, paths


def match_audio(names: Sequence[str], audio: Sequence[Source]) -> dict[str, str]:
    """Each recording's file among the files and folders `audio`, which must hold them all."""
    files = [recording.path for recording in find_recordings(audio)]
    return _match_all(names, files, str(audio[0]))


def audio_seconds(path: str) -> float:
    """The length of an audio file, or of what is left of one that was cut short."""
    return float(probe(path, allow_truncated=True).duration)


def _is_audio(path: Path) -> bool:
    return suffix(path.name) in AUDIO_SUFFIXES and path.is_file()


def _in_folder(names: Sequence[str], folder: Path, unnamed: bool) -> dict[str, str]:
    found = {recording.name: recording.path for recording in find_recordings([folder])}
    if unnamed and len(names) == len(found) == 1:
        return dict(zip(names, found.values(), strict=True))
    if matches := match_names(names, found, where=str(folder)):
        return {name: found[match] for name, match in matches.items()}
    raise InputError(
        f"{folder}: holds none of {first_few(names)}; give --audio the recordings' folder"
    )


def _match_all(names: Sequence[str], known: Sequence[str], where: str) -> dict[str, str]:
    matches = match_names(names, known, where=where)
    if absent := [name for name in names if name not in matches]:
        raise InputError(
            f"{where}: lacks {first_few(absent)}; give every recording that has labels"
        )
    if unlisted := len(known) - len(names):
        log.warning(
            "%s: recordings that the labels do not list (%d) are not counted as recorded time",
            *(where, unlisted),
        )
    return matches
