"""What a user can say about label files: how to read them, and which classes to keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sedtool.core.errors import UsageError, choose

COLUMN_ROLES = ("filename", "onset", "offset", "duration", "label", "score", "azimuth", "elevation")


@dataclass(frozen=True, kw_only=True)
class LabelOptions:
    """An ordinary file needs none of these. An ambiguous one is refused with the option to give."""

    format: str | None = None
    encoding: str = "utf-8-sig"
    decimal: str | None = None  # "." or ","
    columns: Mapping[str, str] = field(default_factory=dict)  # from a role to a header's name
    tiers: Sequence[str] = ()  # TextGrid tiers or a JAMS annotation, by name or number
    points: float | Literal["drop"] | None = None  # the width in seconds that point labels get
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


DEFAULTS = LabelOptions()
