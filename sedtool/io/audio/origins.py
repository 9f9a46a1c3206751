"""Where and when recordings were made: each one's site, and the clock time of its start."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from sedtool.core.errors import InputError, UsageError
from sedtool.core.paths import Source
from sedtool.core.wording import first_few
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import find_header
from sedtool.io.annotations.sheet import split, unescape_formulas
from sedtool.io.audio.clock import DEFAULT_PATTERN, start_time
from sedtool.io.names import fold_case, match_names, parts

_DATE = re.compile(r"(19|20)\d\d[-_]?[01]\d[-_]?[0-3]\d")


@dataclass(frozen=True)
class Origins:
    """The sites and start times of the recordings `names`, each worked out when it is first read.

    `paths` gives the audio files that are known, and `roots` the folders that the user named.
    """

    names: Sequence[str]
    paths: Mapping[str, str]
    roots: Sequence[Source] = ()
    site_table: Source | None = None
    site_pattern: str | None = None
    time_pattern: str = DEFAULT_PATTERN

    def __post_init__(self) -> None:
        if self.site_table is not None and self.site_pattern is not None:
            raise UsageError("--sites and --site-pattern exclude each other; give one of them")

    @cached_property
    def sites(self) -> list[str]:
        """Each recording's site: by the table or the pattern, or else by its folders."""
        if self.site_table is not None:
            return _listed_sites(self.names, self.site_table)
        if self.site_pattern is not None:
            return _matched_sites(self.names, self.site_pattern)
        return _folder_sites(self.names, self.paths, self.roots)

    @cached_property
    def known_sites(self) -> list[str]:
        """Each recording's site, where none may lack one."""
        if "" in self.sites:
            raise InputError(
                f"{self.names[self.sites.index('')]}: has no folder to name its site; "
                "give --audio, --sites or --site-pattern"
            )
        return self.sites

    @cached_property
    def starts(self) -> list[datetime]:
        """When each recording started. One without a clock time is an error."""
        return [start_time(n, self.time_pattern, path=self.paths.get(n)) for n in self.names]

    def start_if_known(self, name: str) -> datetime | None:
        """When one recording started, or None if neither its name nor its metadata says."""
        with suppress(InputError):
            return start_time(name, self.time_pattern, path=self.paths.get(name))
        return None


def _folder_sites(
    names: Sequence[str], paths: Mapping[str, str], roots: Sequence[Source]
) -> list[str]:
    """The first folder below the root, which by default is the folder that all recordings share.

    A recording that lies in the root itself, or in a folder named after a date, gets the root's
    name, and one without any folder the empty name.
    """
    by_path = roots or any(len(parts(name)) == 1 for name in names)
    if by_path and all(name in paths for name in names):
        folders = [parts(paths[name])[:-1] for name in names]
        given = [parts(Path(root).resolve().as_posix()) for root in roots]
    else:
        folders, given = [parts(name)[:-1] for name in names], []
    root = os.path.commonprefix([*folders, *given])  # noqa: RUF071
    root_name = next((folder for folder in reversed(root) if not _DATE.fullmatch(folder)), "")
    below = (folder[len(root) :] for folder in folders)
    return [rest[0] if rest and not _DATE.fullmatch(rest[0]) else root_name for rest in below]


def _matched_sites(names: Sequence[str], pattern: str) -> list[str]:
    """What the pattern's first group matches in each file's name, or with a slash in its path."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise UsageError(f"--site-pattern is {pattern!r}: {error}; correct it") from None
    sites = []
    for name in names:
        found = expression.search("/".join(parts(name)) if "/" in pattern else parts(name)[-1])
        if not (site := found and found[min(expression.groups, 1)]):
            raise InputError(
                f"{name}: has no site like {pattern!r}; "
                "give --site-pattern a regular expression such as '^([^_]+)_'"
            )
        sites.append(site)
    return sites


def _listed_sites(names: Sequence[str], table: Source) -> list[str]:
    """The site that a table gives for each recording, or for the nearest folder that holds it."""
    document = Document(str(table))
    header = find_header(document, "filename|folder")
    if header is None or (site_column := header.named("site")) is None:
        raise InputError(f"{table}: has no header that names a filename and a site; add one")
    sheet = split(document.text, header.delimiter, source=str(table), skip=header.line)
    name_column = [*header.candidates("filename"), *header.candidates("folder")][0]
    columns = (
        map(str.strip, unescape_formulas(sheet.column(i))) for i in (name_column, site_column)
    )
    listed: dict[str, str] = {}
    for row, (name, site) in enumerate(zip(*columns, strict=True)):
        if name and site and listed.setdefault(name, site) != site:
            raise sheet.error(row, f"{name} is at {listed[name]} further up; correct one")

    files = match_names(names, listed, where=str(table))
    by_folder = {tuple(parts(fold_case(name))): site for name, site in listed.items()}

    def site_of(name: str) -> str:
        if name in files:
            return listed[files[name]]
        path = tuple(parts(fold_case(name)))
        runs = (path[first:stop] for stop in range(len(path) - 1, 0, -1) for first in range(stop))
        return next((by_folder[run] for run in runs if run in by_folder), "")

    sites = list(map(site_of, names))
    if missing := [name for name, site in zip(names, sites, strict=True) if not site]:
        raise InputError(
            f"{table}: has no site for {first_few(missing)}; list them, or their folders"
        )
    return sites
