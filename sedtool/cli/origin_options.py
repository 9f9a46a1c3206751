"""The options that say where and when recordings were made."""

from pathlib import Path
from typing import Annotated

from typer import Option

PANEL = "Sites and clock times"

Sites = Annotated[
    Path | None,
    Option(
        metavar="TABLE",
        help="Take sites from this table of filename (or folder) and site.",
        show_default="the first folder below the audio's root",
        rich_help_panel=PANEL,
    ),
]
SitePattern = Annotated[
    str | None,
    Option(
        metavar="REGEX",
        help="Take the site from file names: what this expression's first group matches.",
        rich_help_panel=PANEL,
    ),
]
TimePattern = Annotated[
    str,
    Option(
        metavar="PATTERN",
        help="How file names give the clock time, in the codes of strptime.",
        rich_help_panel=PANEL,
    ),
]
