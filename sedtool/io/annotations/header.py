"""Finding a table's header, and what each of its columns holds."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from sedtool.core.errors import InputError, suggest
from sedtool.core.label_options import NO_COLUMN
from sedtool.core.wording import first_few
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.numbers import is_number
from sedtool.io.annotations.sheet import DELIMITERS, split_line
from sedtool.io.names import has_extension

# Names in lower case, without units, spaces or punctuation. Within a role, earlier groups win,
# and two columns of one group are ambiguous.
NAMES = {
    "filename": (
        "beginpath filepath audiopath audiofilepath",
        "filename audiofilename beginfile file audiofile soundfile soundfiles wavfile wavfilename "
        "fname infile notatedpath",
        "recording recordingname recordingid audio audioid fileid clip clipid clipname segmentid "
        "wav path",
    ),
    "folder": ("folder directory dir",),
    "onset": (
        "onset onsettime eventonset",
        "start starttime begin begintime eventstart timestart tstart from tmin xmin",
        "time",
    ),
    "offset": (
        "end endtime stop stoptime finish eventend timeend tend to tmax xmax",
        "offset offsettime eventoffset",
    ),
    "duration": ("duration", "dur length deltatime"),
    "label": (
        "eventlabel soundeventrecording",
        "label classlabel",
        "class classname eventclass annotation species commonname calltype category event "
        "eventtype soundevent soundtype tag manualid",
        "speciescode scientificname type sound call name text",
    ),
    "score": ("score", "confidence probability softlabel detprob"),
    "azimuth": ("azimuth azi",),
    "elevation": ("elevation ele",),
    "low_hz": ("low lowfreq lowfrequency freqlow", "minfreq minfrequency freqmin fmin"),
    "high_hz": ("high highfreq highfrequency freqhigh", "maxfrequency freqmax fmax maxfreq"),
    "status": ("status",),
    "fold": ("fold",),
}
# How many of each unit make a second.
PER_SECOND = dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0)
PER_SECOND |= dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 1000.0)
PER_SECOND |= dict.fromkeys(("min", "mins", "minutes"), 1 / 60)
PER_SECOND |= dict.fromkeys(("h", "hours"), 1 / 3600)

_ROLE_AND_RANK = {
    name: (role, rank)
    for role, groups in NAMES.items()
    for rank, group in enumerate(groups)
    for name in group.split()
}
_UNITS = "|".join([*PER_SECOND, "samples?", "frames?", "deg(?:rees)?", "rad(?:ians)?", "k? ?hz"])
_UNIT = re.compile(rf"[(\[](.*)[)\]]\W*$|[\W_](?:in[\W_])?({_UNITS})\W*$")


@lru_cache(maxsize=4096)
def name_and_unit(cell: str) -> tuple[str, str]:
    """A column's name and unit: `("begintime", "s")` for `Begin Time (s)` or `begin_time_s`."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", cell)).lower()
    found = _UNIT.search(text)
    unit = (found[1] or found[2] or "").replace(" ", "") if found else ""
    name = re.sub(r"[\W_]", "", text[: found.start()] if found else text)
    if name + unit in ("tmin", "xmin", "fmin", "freqmin"):  # A minimum, not minutes.
        return name + unit, ""
    return name, unit


@dataclass(frozen=True)
class TableHeader:
    """A column gets its role from `--column`, or else from `layout`, or else from its name."""

    document: Document
    line: int  # Counted from 1.
    delimiter: str
    cells: list[str]
    layout: Mapping[str, int | None] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        return [name_and_unit(cell)[0] for cell in self.cells]

    def named(self, name: str) -> int | None:
        """The first column with a name, as `name_and_unit` spells it."""
        return self.names.index(name) if name in self.names else None

    def unit(self, index: int) -> str:
        return name_and_unit(self.cells[index])[1]

    def role_of(self, index: int) -> str | None:
        """The role that a column has or that its name suggests, even if another column wins."""
        return self._assigned.get(index) or _ROLE_AND_RANK.get(self.names[index], (None,))[0]

    def candidates(self, role: str) -> list[int]:
        """The columns that suit a role best."""
        if role in self.document.options.columns:
            return self.columns_called(self.document.options.columns[role])
        if role in self.layout:
            return [index for index, assigned in self._assigned.items() if assigned == role]
        return self._by_name.get(role, [])

    def find(self, role: str) -> int | None:
        """The column that has a role, if any does."""
        found, given = self.candidates(role), self.document.options.columns.get(role, NO_COLUMN)
        if given != NO_COLUMN and not found:
            raise self.error(f"no column is named {given!r}; {suggest(given, self.cells)}")
        if len(found) > 1:
            raise self.ambiguous(role, found)
        return found[0] if found else None

    def columns_called(self, given: str) -> list[int]:
        """The column, if any, that the user means by a name or by a number from 1."""
        keys, wanted = list(map(name_and_unit, self.cells)), name_and_unit(given)
        if wanted in keys:
            return [keys.index(wanted)]
        if given.isdecimal():
            return [int(given) - 1] if 0 < int(given) <= len(keys) else []
        return [self.names.index(wanted[0])] if wanted[0] in self.names else []

    def error(self, message: str) -> InputError:
        return InputError(f"{self.document}:{self.line}: {message}")

    def ambiguous(self, role: str, found: list[int]) -> InputError:
        names = [self.cells[index] for index in found]
        return self.error(
            f"the {role} could be in any of the columns {first_few(names, 6)}; "
            f"choose one, as in --column '{role}={names[0]}'"
        )

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        """For each role, the columns without an assigned role whose names suit it best."""
        ranked: dict[tuple[str, int], list[int]] = {}
        for index, name in enumerate(self.names):
            if name in _ROLE_AND_RANK and index not in self._assigned:
                ranked.setdefault(_ROLE_AND_RANK[name], []).append(index)
        return {role: ranked[role, rank] for role, rank in sorted(ranked, reverse=True)}

    @cached_property
    def _assigned(self) -> dict[int, str]:
        given = self.document.options.columns
        assigned = {
            i: role for role, i in self.layout.items() if i is not None and role not in given
        }
        return assigned | {i: role for role in given for i in self.columns_called(given[role])}


def find_event_header(document: Document) -> TableHeader | None:
    """The header of a table of events, if the document has one."""
    return find_header(document, "onset", "offset|duration")


def find_header(document: Document, *roles: str) -> TableHeader | None:
    """The first line that names a column for each role. What stands above it is a title."""
    for line, text in enumerate(document.head, start=1):
        for delimiter in DELIMITERS:
            if delimiter not in text or (delimiter == " " and re.search("[\t;,|]", text)):
                continue
            header = TableHeader(document, line, delimiter, split_line(text, delimiter))
            if delimiter != " " and any(map(all, pairwise(map(is_number, header.cells)))):
                return None  # An onset and an offset: the data have begun.
            if has_extension(text.rstrip('" ')):
                break  # A recording without events, such as "recording 1.wav".
            header = with_known_layout(header)
            found = [[i for r in role.split("|") for i in header.candidates(r)] for role in roles]
            if any(is_number(header.cells[index]) for indices in found for index in indices):
                return None  # Columns that are given by number, in a file without a header.
            if all(indices and header.cells[indices[0]] for indices in found):
                return header
    return None


def with_known_layout(header: TableHeader) -> TableHeader:
    """The header with the roles that Kaleidoscope and NeMo give to their columns.

    Both call the onset `offset`, and give a `duration`. Kaleidoscope's `TIME` is the time of day,
    and its frequencies are measurements, in Hz or kHz.
    """
    if (offset := header.named("offset")) is None:
        return header
    others = {
        header.role_of(i) for i, name in enumerate(header.names) if name not in ("time", "offset")
    }
    if "duration" not in others or others & {"onset", "offset"}:
        return header
    if header.document.options.columns.keys() & {"onset", "offset"}:
        return header
    layout = {"onset": offset, "offset": None}
    if "infile" in header.names:
        layout |= {"low_hz": None, "high_hz": None}
        # BirdNET puts its confidence here. Kaleidoscope's own value is a distance to a cluster.
        if "top1dist" in header.names and not {"top2match", "fmin"} & set(header.names):
            layout["score"] = header.named("top1dist")
    return replace(header, layout=layout)
