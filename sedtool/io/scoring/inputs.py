"""Read everything that `evaluate`, `compare`, `report`, `plot` and `clips` are given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sedtool.core.errors import UsageError
from sedtool.core.events import EventTable
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, Source, as_strings
from sedtool.core.system_output import Reference, SystemOutput
from sedtool.io.annotations.checked_time import checked_file, read_stretches
from sedtool.io.annotations.classes import apply_class_options
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.durations import read_durations
from sedtool.io.annotations.reading import label_inputs
from sedtool.io.scoring.references import read_reference, split_layout
from sedtool.io.scoring.system_outputs import read_system_outputs


@dataclass(frozen=True, kw_only=True)
class ScoringInputs:
    """The outputs of one or more systems, and what the user gave to go with them."""

    systems: list[list[SystemOutput]]  # For each system, an output for each of its runs.
    reference: Reference | None
    durations: Mapping[str, float] | None
    classes: tuple[str, ...]  # The full list of classes, or empty if none was given.
    label_options: LabelOptions
    checked: str | EventTable | None = None  # A rule's name, or the stretches that were checked.


@dataclass(frozen=True)
class ScoringPaths:
    """Where the inputs are. Probabilities files need nothing else, since they carry it."""

    systems: Sequence[Paths]
    reference: Source | None = None
    durations: Source | None = None
    classes: str | Path | Sequence[str] | None = None
    guide: str | Path | None = None
    label_options: LabelOptions = DEFAULTS
    checked: Source | None = None

    def files(self) -> Iterator[Path]:
        """Every file that is read, none of which an output may replace."""
        for paths in filter(None, (*self.systems, self.reference)):
            yield from label_inputs(paths, split_layout(self.label_options)[1])
        others = self.durations, self._class_file(), self.guide, checked_file(self.checked)
        yield from map(Path, filter(None, others))

    def read(
        self, *, run: int | None = None, operating_points: bool = False, mapper: Callable = map
    ) -> ScoringInputs:
        """The inputs, with all runs or only `run`. See `read_system_outputs` for the rest."""
        options = self.label_options
        reference = (
            read_reference(Path(self.reference), options, mapper) if self.reference else None
        )
        systems = [
            read_system_outputs(
                [Path(path) for path in as_strings(paths)],
                run=run,
                guide=self.guide,
                options=options,
                reference=reference.table if reference else None,
                operating_points=operating_points,
                mapper=mapper,
            )
            for paths in self.systems
        ]
        return ScoringInputs(
            systems=systems,
            reference=reference,
            durations=read_durations(Path(self.durations), options) if self.durations else None,
            classes=self._class_list(),
            label_options=options,
            checked=self._checked(),
        )

    def _checked(self) -> str | EventTable | None:
        if file := checked_file(self.checked):
            options = self.label_options
            return apply_class_options(read_stretches(file, options), options).checked
        return None if self.checked is None else str(self.checked)

    def _class_file(self) -> str | Path | None:
        given = self.classes
        is_path = isinstance(given, str) and "," not in given and Path(given).is_file()
        return str(given) if is_path or isinstance(given, Path) else None

    def _class_list(self) -> tuple[str, ...]:
        """The classes, given as a list, joined by commas, or in a file with one name a line."""
        if file := self._class_file():
            typed: Sequence[str] = Document(str(file)).text.split("\n")
        elif isinstance(self.classes, str | Path):
            typed = str(self.classes).split(",")
        else:
            typed = self.classes or ()
        names = [name.strip() for name in typed if name.strip()]
        if len(set(names)) < len(names):
            repeated = max(names, key=names.count)
            raise UsageError(f"--classes repeats {repeated!r}; list each class once")
        return tuple(names)
