"""The folders that all DCASE localization sets share: `mic_dev/`, `foa_dev/`, `metadata_dev/`."""

import logging
from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path

from sedtool.core.recording import Recording
from sedtool.io.datasets.layout import recordings_below

log = logging.getLogger(__name__)

# With the array that each holds, in order of preference for a root that has several.
AUDIO_FOLDERS = {
    "mic_dev": "tetrahedral",
    "foa_dev": "foa",
    "mic_eval": "tetrahedral",
    "foa_eval": "foa",
}
# Where the evaluation archives of 2019 put their audio.
NESTED = ("proj", "asignal", "DCASE2019", "dataset")


@dataclass(frozen=True)
class SeldFolders:
    """`audio` is the folder to read, relative to `root`. `part` is "dev" or "eval"."""

    root: Path
    audio: str
    part: str
    has_others: bool = False

    @property
    def metadata(self) -> Path:
        return self.root / f"metadata_{self.part}"

    def recordings(self, suffixes: Container[str]) -> list[Recording]:
        if self.has_others:
            log.info("%s: using %s; for another part, give its folder", self.root, self.audio)
        found = recordings_below(self.root, self.audio, suffixes)
        return [replace(r, in_evaluation_set=True) for r in found] if self.part == "eval" else found


def find_folders(folder: Path) -> SeldFolders | None:
    """The data set whose root or audio folder this is, or whose `dev-train/` or the like."""
    for path in (folder, folder.resolve()):
        audio = path.parent if path.name.startswith(("dev-", "eval-")) else path
        if audio.name in AUDIO_FOLDERS:
            root = audio.parent
            if root.parts[-len(NESTED) :] == NESTED:
                root = audio.parents[len(NESTED)]
            elif root.name == audio.name:  # The archive was unpacked into a folder of its name.
                root = root.parent
            return SeldFolders(root, path.relative_to(root).as_posix(), _part(audio.name))
    places = [*AUDIO_FOLDERS, *("/".join([*NESTED, name]) for name in AUDIO_FOLDERS)]
    present = [place for place in places if (folder / place).is_dir()]
    return SeldFolders(folder, present[0], _part(present[0]), len(present) > 1) if present else None


def _part(audio_folder: str) -> str:
    return audio_folder.rpartition("_")[2]
