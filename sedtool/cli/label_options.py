"""The options of every command that reads label files."""

import os
import re
import sys
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument

from sedtool.cli.options import flag, given_or_piped, option, option_group
from sedtool.core.errors import UsageError
from sedtool.core.label_options import COLUMN_ROLES, DEFAULTS, LabelOptions

Tables = Annotated[
    list[Path] | None,
    Argument(metavar="PATH", help="Input files. Without any, stdin holds a table or paths."),
]
Checked = Annotated[
    str | None,
    option(
        "whole|span|events|FILE",
        "Where unmarked time means absence: in all of each annotated recording, from its "
        "first to its last event, nowhere, or in a table's stretches.",
        shown_default="whole; training notices labels that stop early",
    ),
]
Format = Annotated[
    str | None,
    option(
        "NAME",
        "The format to write: tsv, csv, jsonl, desed, dcase, raven or audacity.",
        shown_default="by the extension of -o, or tsv",
    ),
]


def tables_or_paths(paths: list[Path] | None) -> list[Path]:
    """The paths given or piped in, or else "-" if stdin holds the table itself."""
    if not paths and not sys.stdin.isatty():
        start = cast(BufferedReader, sys.stdin.buffer).peek()
        has_cells = re.search(rb"[\t,;{]|\d +\d", start)
        if has_cells and not os.path.exists(start.splitlines()[0]):  # noqa: PTH110
            return [Path("-")]
    return given_or_piped(paths)


_CLASSES = "Classes (repeat an option for several)"
_classes = partial(option, panel=_CLASSES, shown_default=False)
_reading = partial(
    option, panel="Label files (ordinary ones need none of these)", shown_default=False
)


def _parse(
    rename: Annotated[
        list[str] | None, _classes("OLD=NEW", "Rename a label. Two with one new name merge.")
    ] = None,
    class_map: Annotated[
        Path | None, _classes("FILE", "Rename by a table of two columns: old and new.")
    ] = None,
    only: Annotated[list[str] | None, _classes("CLASS", "Keep only this class.")] = None,
    ignore: Annotated[list[str] | None, _classes("CLASS", "Leave this class out.")] = None,
    exact_labels: Annotated[
        bool,
        flag(
            "--exact-labels",
            "Keep labels apart that differ only in case or spacing.",
            panel=_CLASSES,
        ),
    ] = False,
    label_format: Annotated[
        str | None,
        _reading("NAME", "The format, if it cannot be detected: table, dcase, elan, ..."),
    ] = None,
    column: Annotated[
        list[str] | None,
        _reading(
            "ROLE=NAME",
            "Say which column has a role, by its name, its number from 1, or 'none'. "
            f"Roles: {', '.join(COLUMN_ROLES)}.",
        ),
    ] = None,
    time_unit: Annotated[
        str | None, _reading("UNIT", "The unit of times that state none: s, ms, or samples:RATE.")
    ] = None,
    tier: Annotated[
        list[str] | None, _reading("NAME", "Read only this tier, sheet, annotation or annotator.")
    ] = None,
    points: Annotated[
        str | None, _reading("SECONDS|drop", "Give point labels this width, or leave them out.")
    ] = None,
    decimal: Annotated[str | None, _reading("MARK", "The decimal mark: '.' or ','.")] = None,
    encoding: Annotated[
        str, _reading("NAME", "For text that is not UTF-8: cp1252, utf-16 and so on.")
    ] = DEFAULTS.encoding,
) -> LabelOptions:
    width: Any = points
    if points and points.replace(".", "", 1).isdecimal():
        width = float(points)
    return LabelOptions(
        format=label_format,
        encoding=encoding,
        decimal=decimal,
        columns=_pairs(column, "--column ROLE=NAME"),
        time_unit=time_unit,
        tiers=tuple(tier or ()),
        points=width,
        exact=exact_labels,
        rename=_pairs(rename, "--rename OLD=NEW"),
        class_map=class_map,
        only=tuple(only or ()),
        ignore=tuple(ignore or ()),
    )


with_label_options = option_group("label_options", _parse)


def _pairs(values: list[str] | None, usage: str) -> dict[str, str]:
    pairs = {}
    for text in values or []:
        left, _, right = (part.strip() for part in text.rpartition("="))
        if not (left and right):
            raise UsageError(f"{text!r} is not a pair; write {usage}")
        pairs[left] = right
    return pairs
