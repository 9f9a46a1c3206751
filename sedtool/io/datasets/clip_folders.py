"""Folders that `clips` wrote: which recording each clip is from, and what a person did with it."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_128

from sedtool.core.events import EventTable
from sedtool.core.label_options import DEFAULTS
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.core.wording import first_few
from sedtool.io.annotations.writing import WRITERS
from sedtool.io.datasets.folder_tags import folder_class
from sedtool.io.datasets.plain import read_table
from sedtool.io.writer.generated_folder import Manifest

log = logging.getLogger(__name__)

CLIP_NAME = re.compile(r"_\d{8,}ms(_\d+)?\.wav$")


@dataclass(frozen=True)
class CutClip:
    """A clip at `path`, which the `manifest` lists under the name `written`."""

    path: Path
    manifest: Manifest
    written: str

    @property
    def source(self) -> dict[str, Any]:
        """What is known of the whole recording: its `path`, and its `fingerprint` and `fold`."""
        name = self.manifest.facts["sources"][self.written]["recording"]
        return self.manifest.facts.get("recordings", {}).get(name, {"path": name})

    @property
    def was_moved(self) -> bool:
        """Whether it lies in another class's folder, or in one of negatives."""
        folders = self.path.parents
        if folders[0] == self.manifest.folder:
            return False
        subfolder = Path(self.written).parent.name
        in_subfolder = folders[0].name == subfolder or self.manifest.folder / subfolder in folders
        return not in_subfolder or (
            folders[0].name != subfolder and not folder_class(str(self.path))
        )

    def class_of(self, folder: str) -> str:
        """The class that a subfolder stands for. Its name may lack some of the characters."""
        return self.manifest.facts.get("classes", {}).get(folder, folder)


def find_cut_clips(recordings: Sequence[Recording]) -> dict[str, CutClip]:
    """By their paths, the recordings that a `clips.json` in or above their folders lists."""
    paths = [Path(r.path) for r in recordings if CLIP_NAME.search(r.path)]
    folders = sorted({folder for path in paths for folder in path.parents})
    by_name: dict[str, list[tuple[Manifest, str]]] = {}
    for manifest in (Manifest(folder, "clips") for folder in folders):
        for written in manifest.facts.get("sources", ()):
            by_name.setdefault(Path(written).name, []).append((manifest, written))

    def fit(path: Path, manifest: Manifest, written: str) -> tuple[bool, ...]:
        place = manifest.folder / written
        return place == path, manifest.folder in path.parents, not place.exists()

    clips = {
        path.as_posix(): CutClip(path, *max(by_name[path.name], key=lambda at: fit(path, *at)))
        for path in paths
        if path.name in by_name
    }
    if strays := [path.name for path in paths if path.name not in by_name]:
        log.warning(
            "%s: no clips.json above says where they were cut from, so moving them changes no "
            "label, and scores may flatter the model; keep clips in the folder that `clips` wrote",
            first_few(strays),
        )
    return clips


def with_sources(recordings: Sequence[Recording], clips: dict[str, CutClip]) -> list[Recording]:
    """The recordings, where each clip has the fingerprint and the fold of its source."""
    fingerprint = cache(_fingerprint)

    def with_source(recording: Recording) -> Recording:
        source = clips[recording.path].source
        known = source.get("fingerprint") or fingerprint(source["path"])
        return replace(recording, source=known, fold=source.get("fold", recording.fold))

    return [with_source(r) if r.path in clips else r for r in recordings]


def _fingerprint(path: str) -> str:
    """The hash of a recording's samples, as `extract` makes it, or its path if it is gone."""
    from sedtool.io.audio.decoding import read_audio  # Reading labels starts sooner without it.

    if not Path(path).is_file():
        log.warning("%s: is not there, so it cannot count as seen along with its clips", path)
        return path
    content = xxh3_128()
    for block in read_audio(path, allow_truncated=True)[1]:
        content.update(block.data)
    return content.hexdigest()


def with_unreviewed_marked(
    recordings: Sequence[Recording], clips: dict[str, CutClip]
) -> list[Recording]:
    """The recordings, where the clips of a folder that nobody has changed are `is_unreviewed`."""
    untouched = set()
    for manifest in dict.fromkeys(clip.manifest for clip in clips.values()):
        tables = (name for name in manifest.files if not name.endswith(".wav"))
        if not (manifest.deleted() or any(map(manifest.is_edited, tables))):
            untouched.add(manifest)
            log.warning(
                "%s: no clip or table was changed, so these labels are the model's own guesses; "
                "delete or move the wrong clips before you train on them",
                manifest.folder,
            )
    guesses = {path for path, clip in clips.items() if clip.manifest in untouched}
    return [replace(r, is_unreviewed=True) if r.path in guesses else r for r in recordings]


def as_reviewed(labels: Labels, clips: dict[str, CutClip]) -> Labels:
    """The labels beside the clips, where a moved clip takes the class of its new folder.

    A clip that was moved to a folder of negatives has no events.
    """
    moved = {path: clip for path, clip in clips.items() if clip.was_moved}
    if not moved:
        return labels
    current = labels.events.reindex(recordings=[*moved]).by_recording()
    annotated, changes = set(labels.events.recordings), Counter[str]()
    tables_after = [
        labels.events.rows(~np.isin(labels.events.recordings, [*moved])[labels.events.recording])
    ]
    for path, clip in moved.items():
        events = current[path] if path in annotated else _left_behind(clip)
        old = clip.class_of(Path(clip.written).parent.name)
        new = folder_class(path) and clip.class_of(clip.path.parent.name)
        if old in events.used_classes():
            changes[f"{old!r} to {repr(new) if new else 'no event'}"] += 1
            renamed = tuple(new if name == old else name for name in events.classes) if new else ()
            events = replace(events, classes=renamed) if new else events.reindex(classes=())
        tables_after.append(events)
    if changes:
        listed = ", ".join(f"{count} from {change}" for change, count in changes.items())
        log.warning("clips that were moved take the label of their folder: %s", listed)
    events = EventTable.concatenate(tables_after)
    return replace(labels, events=events.reindex(classes=events.used_classes()))


def _left_behind(clip: CutClip) -> EventTable:
    """The events of a clip that was moved without its table."""
    table = clip.manifest.folder / (clip.written.removesuffix(".wav") + WRITERS["raven"].suffix)
    name = clip.path.as_posix()
    if not table.is_file():  # Without times, it can still be a negative.
        return EventTable.of({} if folder_class(name) else {name: []})
    return read_table(table, DEFAULTS).events.as_recording(name)
