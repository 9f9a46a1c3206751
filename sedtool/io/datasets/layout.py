"""What a layout says about a folder, and how labels are tied to the recordings found there."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.labels import LabelOptions
from sedtool.core.recording import Recording
from sedtool.io.folders import files_below
from sedtool.io.names import match_names, some


@dataclass(frozen=True)
class Labels:
    """Events and folds under the names that the label files use. `source` is for messages."""

    source: str
    events: EventTable
    folds: Mapping[str, int] = field(default_factory=dict)

    def tied_to(self, recordings: Sequence[Recording]) -> "Labels":
        """The same under the recordings' paths. Labels for an absent recording are an error."""
        names = dict.fromkeys([*self.events.recordings, *self.folds])
        # A name that is typed exactly as a recording's stands for its whole path.
        exact = {recording.name: recording.path for recording in recordings}
        wanted = {exact.get(name, name): name for name in names}
        matches = match_names(wanted, exact.values(), where=self.source)
        paths = {wanted[name]: path for name, path in matches.items()}
        if absent := [name for name in names if name not in paths]:
            raise InputError(
                f"{self.source}: has labels for {some(absent)}, but there is no such recording "
                "among the inputs; add it, or remove its labels"
            )
        events = replace(self.events, recordings=tuple(paths[n] for n in self.events.recordings))
        return Labels(self.source, events, {paths[n]: fold for n, fold in self.folds.items()})


@dataclass(frozen=True)
class Layout:
    """A recognised data set. `read_labels` is not called if only the recordings are wanted."""

    root: Path
    recordings: list[Recording]
    read_labels: Callable[[LabelOptions], Labels | None]
    validation_folds: dict[int, int] = field(default_factory=dict)
    array: str | None = None


def recordings_below(root: Path, folder: str, suffixes: Container[str]) -> list[Recording]:
    """The recordings in one folder of a data set, named relative to its root."""
    prefix = f"{folder}/" if folder else ""
    names = [prefix + name for name in files_below(root / folder, suffixes)]
    absolute = root.resolve().as_posix().rstrip("/")
    return [Recording(name, f"{absolute}/{name}") for name in names]
