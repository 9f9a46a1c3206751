"""The isolated clips: their classes, and the one fold that each belongs to."""

import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import find_header
from sedtool.io.annotations.sheet import split, unescape_formulas
from sedtool.io.audio.decoding import mixed_down, probe, read_audio, resample
from sedtool.io.folders import files_below
from sedtool.io.names import AUDIO_SUFFIXES
from sedtool.synthesis.trimming import TrimmedSound, trim

log = logging.getLogger(__name__)

DEFAULT_FOLDS = 4
LONGEST_SECONDS = 600


@dataclass(frozen=True)
class SourceClip:
    """An isolated recording of one class. `name` is its path as the labels give it."""

    path: Path
    name: str
    label: str
    fold: int | None = None


def load(clip: SourceClip, *, rate: int, depth: float, max_gap: float) -> TrimmedSound | None:
    """The clip in mono at `rate` without its silence, or None if that is all it holds."""
    if probe(clip.path).duration > LONGEST_SECONDS:
        raise InputError(f"{clip.path}: is over {LONGEST_SECONDS} s; cut it into single sounds")
    info, blocks = read_audio(clip.path)
    samples = np.concatenate(list(resample(map(mixed_down, blocks), info.rate, rate)))[:, 0]
    sound = trim(samples, rate, depth=depth, max_gap=max_gap)
    if sound is None:
        log.info("%s: is silent, so it is not used", clip.path)
    return sound


def find_clips(source: Path) -> list[SourceClip]:
    """The clips that a table lists (also as the folder's `meta.csv`), or a folder's own."""
    if not source.exists():
        raise InputError(f"{source}: does not exist; give a folder with one subfolder per class")
    table = clip_table(source)
    clips = _listed(table) if table else _by_folder(source)
    if not clips:
        raise InputError(f"{source}: has no clips; give a folder with one subfolder per class")
    return clips


def clip_table(source: Path) -> Path | None:
    table = source / "meta.csv" if source.is_dir() else source
    return table if table.is_file() else None


def _by_folder(folder: Path) -> list[SourceClip]:
    names = [Path(name) for name in files_below(folder, AUDIO_SUFFIXES)]
    # Scenes from an earlier run may lie among the clips.
    made = [manifest.parent.relative_to(folder) for manifest in folder.rglob("synth.json")]
    names = [name for name in names if not any(map(name.is_relative_to, made))]
    if loose := [name for name in names if len(name.parts) == 1]:
        raise InputError(f"{folder / loose[0]}: has no class; move it to a folder named for one")
    if len({name.parts[0] for name in names}) == 1 < len({name.parent for name in names}):
        inner = folder / names[0].parts[0]
        log.info(
            "every clip is of class %r; if the classes are in %s, give that", inner.name, inner
        )
    return [SourceClip(folder / name, name.as_posix(), name.parts[0]) for name in names]


def _listed(table: Path) -> list[SourceClip]:
    document = Document(str(table))
    header = find_header(document, "filename", "label")
    if header is None:
        raise InputError(f"{table}: is no table of clips; give it the columns path and label")
    sheet = split(document.text, header.delimiter, source=str(table), skip=header.line)
    columns = [header.find(role) for role in ("filename", "label", "fold")]
    cells = [
        unescape_formulas([c.strip() for c in sheet.column(i)]) for i in columns if i is not None
    ]
    clips: dict[Path, SourceClip] = {}
    for row, (name, label, *fold) in enumerate(zip(*cells, strict=True)):
        if not (name or label):
            continue
        path = table.parent / name.replace("\\", "/")
        if not path.is_file():
            raise sheet.error(row, f"there is no {path}; give paths from the table's folder")
        if not label or not all(map(str.isdecimal, fold)):
            raise sheet.error(row, "the label or the fold's number is missing; fill it in")
        clip = SourceClip(path, name, label, int(fold[0]) if fold else None)
        if clips.setdefault(path, clip) != clip:
            raise sheet.error(row, f"{name} is listed before with another label or fold; keep one")
    return list(clips.values())


def clips_by_fold(
    clips: list[SourceClip], folds: int | None, rng: np.random.Generator
) -> dict[int | None, dict[str, list[SourceClip]]]:
    """Clips by fold and class. Folds that the clips came with are kept."""
    given = {clip.fold for clip in clips} - {None}
    if folds == 1:
        clips = [replace(clip, fold=None) for clip in clips]
    elif not given:
        clips = _assign_folds(clips, folds or DEFAULT_FOLDS, rng)
    elif folds not in (None, len(given)):
        raise UsageError(f"the clips come in {len(given)} folds, not {folds}; leave --folds out")

    dealt: dict[int | None, dict[str, list[SourceClip]]] = defaultdict(lambda: defaultdict(list))
    for clip in sorted(clips, key=lambda clip: (clip.fold or 0, clip.label, clip.name)):
        dealt[clip.fold][clip.label].append(clip)
    labels = {clip.label for clip in clips}
    if scarce := sorted({name for own in dealt.values() for name in labels - own.keys()}):
        log.info("too few clips to be in every fold: %s", ", ".join(scarce))
    return dealt


def _assign_folds(
    clips: list[SourceClip], folds: int, rng: np.random.Generator
) -> list[SourceClip]:
    if len(clips) < folds:
        raise UsageError(f"{len(clips)} clips cannot fill {folds} folds; give --folds 1")
    shuffled = sorted((clips[i] for i in rng.permutation(len(clips))), key=lambda c: c.label)
    return [replace(clip, fold=turn % folds + 1) for turn, clip in enumerate(shuffled)]
