"""The options that say where and when recordings were made."""

from pathlib import Path
from typing import Annotated

from sedtool.cli.options import option

PANEL = "Sites and clock times"

Sites = Annotated[
    Path | None,
    option(
        "TABLE",
        "Take sites from this table of filename (or folder) and site.",
        shown_default="the first folder below the audio's root",
        panel=PANEL,
    ),
]
SitePattern = Annotated[
    str | None,
    option(
        "REGEX",
        "Take the site from file names: what this expression's first group matches.",
        panel=PANEL,
    ),
]
TimePattern = Annotated[
    str,
    option("PATTERN", "How file names give the clock time, in the codes of strptime.", panel=PANEL),
]
