"""What a user can say about label files: how to read them, and which classes to keep."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from sedtool.core.errors import UsageError, choose

COLUMN_ROLES = (
    *("filename", "onset", "offset", "duration", "label", "score", "azimuth", "elevation"),
    *("low_hz", "high_hz", "status", "fold"),
)
NO_COLUMN = "none"  # In place of a column's name: no column has this role.
_TIME_UNIT = re.compile(r"s|ms|samples:([1-9]\d*(?:\.\d+)?)")


@dataclass(frozen=True, kw_only=True)
class LabelOptions:
    """How to read label files, and which classes to keep. Ordinary files need no options."""

    format: str | None = None
    encoding: str = "utf-8-sig"
    decimal: str | None = None  # "." or ","
    columns: Mapping[str, str] = field(default_factory=dict)  # a role's column, by name or from "1"
    time_unit: str | None = None  # "s", "ms" or "samples:RATE", for times that state no unit
    tiers: Sequence[str] = ()  # the tiers, sheet or annotation to read, by name or number
    points: float | Literal["drop"] | None = None  # the width in seconds that point labels get
    keep_extra: bool = False  # the columns of our own table that have no role are read too

    exact: bool = False  # labels that differ in case or spacing are different classes
    rename: Mapping[str, str] = field(default_factory=dict)  # two labels with one new name merge
    class_map: str | Path | None = None  # a table of old and new names, for more of `rename`
    only: Sequence[str] = ()  # the classes to keep, by their new names
    ignore: Sequence[str] = ()

    def __post_init__(self) -> None:
        for role in self.columns:
            choose(dict.fromkeys(COLUMN_ROLES), role, "column role")
        if self.decimal not in (None, ".", ","):
            raise UsageError(f"--decimal is {self.decimal!r}; give '.' or ','")
        width = 0 if self.points in (None, "drop") else self.points
        if not isinstance(width, int | float) or not 0 <= width < float("inf"):
            raise UsageError(f"--points is {self.points!r}; give a width in seconds, or 'drop'")
        if self.time_unit is not None and not _TIME_UNIT.fullmatch(self.time_unit):
            raise UsageError(
                f"--time-unit is {self.time_unit!r}; give s, ms, or samples with their rate, "
                "as in samples:48000"
            )

    @property
    def per_second(self) -> float:
        """How many of `time_unit` make a second."""
        unit, _, rate = (self.time_unit or "s").partition(":")
        return float(rate or {"s": 1, "ms": 1000}[unit])

    @property
    def numbers_columns(self) -> bool:
        """Whether a column is given by its number, as those of a file without a header are."""
        return any(map(str.isdecimal, self.columns.values()))

    def with_all_classes(self) -> Self:
        """The options without `only` and `ignore`."""
        return replace(self, only=(), ignore=())

    def with_classes_unchanged(self) -> Self:
        """The options without any that rename classes or leave them out."""
        return replace(self.with_all_classes(), rename={}, class_map=None)

    def for_program_output(self) -> Self:
        """The options without those that describe a person's file, for reading an estimate."""
        return replace(
            self, format=None, encoding=DEFAULTS.encoding, decimal=None, columns={}, time_unit=None
        )


DEFAULTS = LabelOptions()
