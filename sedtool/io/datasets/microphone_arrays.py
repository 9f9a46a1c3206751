"""Which microphone array made a recording, as the data set that it lies in says."""

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sedtool.core.errors import InputError, suggest
from sedtool.core.recording import Recording
from sedtool.core.settings import FeatureSettings
from sedtool.io.annotations.document import Document
from sedtool.io.datasets.seld_folders import AUDIO_FOLDERS

SETTINGS = "dataset.toml"
ARRAYS = {"tetrahedral": "the tetrahedral array", "foa": "first-order Ambisonics (foa)"}


def shared_array(recordings: Iterable[Recording]) -> str | None:
    """The array of all the recordings, or None if it is unknown for some."""
    kinds = _arrays(recordings)
    if len(kinds.keys() - {None}) > 1:
        raise InputError("the inputs mix microphone-array and Ambisonic recordings; give one kind")
    return next(iter(kinds)) if len(kinds) == 1 else None


def check_array(recordings: Iterable[Recording], features: FeatureSettings) -> None:
    """Refuse recordings from another array than the one that a model's `features` are for."""
    if features.array is None or not features.channels:  # A mixdown suits any array.
        return
    for array, recording in _arrays(recordings).items():
        if array is not None and array != features.array:
            raise InputError(
                f"{recording.name}: its data set says that it is from {ARRAYS[array]}, but the "
                f"model is for {ARRAYS.get(features.array, features.array)}; give "
                f"{features.array} recordings, or train a model on these"
            )


def _arrays(recordings: Iterable[Recording]) -> dict[str | None, Recording]:
    """Each array that occurs, with its first recording. The nearest folder to name one counts."""

    @cache
    def array_in(folder: str) -> str | None:
        parent, slash, name = folder.rpartition("/")
        declared = _declared(Path(folder, SETTINGS)) or AUDIO_FOLDERS.get(name)
        return declared or (array_in(parent) if slash and parent else None)

    found: dict[str | None, Recording] = {}
    for recording in recordings:
        found.setdefault(array_in(recording.path.rpartition("/")[0]), recording)
    return found


def _declared(path: Path) -> str | None:
    if not path.is_file():
        return None
    text = Document(str(path)).text
    # Other programs use this file name too, and theirs may lie in any folder above the audio.
    if "array" not in text and not path.with_name("labels.tsv").exists():
        return None
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'{path}: is not TOML ({error}); write array = "foa", say') from None
    if unknown := sorted(settings.keys() - {"array"}):
        raise InputError(f"{path}: unknown key {unknown[0]!r}; {suggest(unknown[0], ['array'])}")
    array = settings.get("array")
    if array not in (None, *ARRAYS):
        raise InputError(f"{path}: unknown array {array!r}; {suggest(str(array), ARRAYS)}")
    return array
