"""Finding a table's header, and what each of its columns holds."""

import logging
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from sedtool.core.errors import InputError, suggest
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.numbers import is_number
from sedtool.io.annotations.sheet import DELIMITERS, Sheet, split_line
from sedtool.io.names import has_extension, some

log = logging.getLogger(__name__)

# Names in lower case, without units, spaces or punctuation. Within a role, earlier groups win,
# and two columns of one group are ambiguous.
NAMES = {
    "filename": (
        "beginpath filepath audiopath",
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
    "duration": ("duration dur length deltatime",),
    "label": (
        "eventlabel soundeventrecording",
        "label classlabel",
        "class classname eventclass annotation species commonname calltype category event "
        "eventtype soundevent soundtype tag manualid",
        "speciescode scientificname type sound call name text",
    ),
    "score": ("score", "confidence probability"),
    "azimuth": ("azimuth azi",),
    "elevation": ("elevation ele",),
    "fold": ("fold",),
}
SECONDS_IN = {"s": 1.0, "sec": 1.0, "secs": 1.0, "second": 1.0, "seconds": 1.0}
SECONDS_IN |= {"ms": 1e-3, "msec": 1e-3, "milliseconds": 1e-3}
SECONDS_IN |= {"min": 60.0, "mins": 60.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0}

_MEANING = {
    name: (role, rank)
    for role, groups in NAMES.items()
    for rank, group in enumerate(groups)
    for name in group.split()
}
_UNITS = "|".join([*SECONDS_IN, "samples?", "frames?", "deg", "degrees"])
_UNIT = re.compile(rf"[(\[](.*)[)\]]\W*$|[\W_](?:in[\W_])?({_UNITS})\W*$")
_NO_LABELS = re.compile(r"note|comment|remark|annotator|observer|author|scene|date|site|view|file")


@lru_cache(maxsize=4096)
def name_and_unit(cell: str) -> tuple[str, str]:
    """`("begintime", "s")` for `Begin Time (s)`, `begin_time_s` or `BeginTime [s]`."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", cell)).lower()
    found = _UNIT.search(text)
    unit = (found[1] or found[2] or "").strip() if found else ""
    return re.sub(r"[\W_]", "", text[: found.start()] if found else text), unit


@dataclass(frozen=True)
class Header:
    document: Document
    line: int  # counted from 1
    delimiter: str
    cells: list[str]

    def named(self, name: str) -> int | None:
        """The first column with a name, as `name_and_unit` spells it."""
        names = [name_and_unit(cell)[0] for cell in self.cells]
        return names.index(name) if name in names else None

    def candidates(self, role: str) -> list[int]:
        """The columns whose names suit a role best."""
        given = self.document.options.columns
        keys = [name_and_unit(cell) for cell in self.cells]
        if role in given:
            wanted = name_and_unit(given[role])
            return [i for i, key in enumerate(keys) if key in (wanted, (wanted[0], key[1]))][:1]
        taken = {name_and_unit(name)[0] for name in given.values()}
        ranks = {
            index: _MEANING[name][1]
            for index, (name, _) in enumerate(keys)
            if name not in taken and _MEANING.get(name, ("",))[0] == role
        }
        return [index for index, rank in ranks.items() if rank == min(ranks.values())]

    def find(self, role: str) -> int | None:
        """The column that has a role, if any does."""
        found, given = self.candidates(role), self.document.options.columns
        if role in given and not found:
            raise self.error(
                f"no column is named {given[role]!r}; {suggest(given[role], self.cells)}"
            )
        if len(found) > 1:
            raise self._ambiguous(role, found)
        return found[0] if found else None

    def find_recordings(self, sheet: Sheet) -> int | None:
        """The column of recordings: by its name or, failing that, by the extensions in it."""
        found = self.find("filename")
        if found is None:
            firsts = [next(filter(None, column), "").strip() for column in sheet.columns]
            return next((i for i, cell in enumerate(firsts) if has_extension(cell)), None)
        return found

    def find_labels(self, sheet: Sheet, recordings: int | None) -> int | None:
        """The column of labels: by its name or, failing that, as the only one left with text."""
        filled = [i for i in range(len(self.cells)) if any(map(str.strip, sheet.column(i)))]
        if "label" in self.document.options.columns:
            return self.find("label")
        found = [index for index in self.candidates("label") if index != recordings]
        if not set(found) & set(filled):
            found = [i for i in filled if i != recordings and self._may_label(i, sheet)]
            if len(found) == 1:
                log.info("%s: the labels are column %r", self.document, self.cells[found[0]])
        found = [index for index in found if index in filled]
        if len(found) > 1:
            raise self._ambiguous("label", found)
        return found[0] if found else None

    def seconds_in(self, index: int, unit: str = "") -> float:
        """The unit of a column of times."""
        unit = unit or name_and_unit(self.cells[index])[1]
        if unit and ":" not in unit and unit not in SECONDS_IN:
            raise self.error(f"column {self.cells[index]!r} is in {unit!r}; give times in seconds")
        return SECONDS_IN.get(unit, 1.0)

    def error(self, message: str) -> InputError:
        return InputError(f"{self.document}:{self.line}: {message}")

    def _may_label(self, index: int, sheet: Sheet) -> bool:
        name, unit = name_and_unit(self.cells[index])
        if unit or _NO_LABELS.search(name) or _MEANING.get(name, ("label",))[0] != "label":
            return False
        return not all(is_number(cell) for cell in set(sheet.column(index)) if cell.strip())

    def _ambiguous(self, role: str, found: list[int]) -> InputError:
        names = [self.cells[index] for index in found]
        return self.error(
            f"the {role} could be in any of the columns {some(names, 6)}; "
            f"choose one, as in --column '{role}={names[0]}'"
        )


def find_header(document: Document, *roles: str) -> Header | None:
    """The first line that names a column for each role. What stands above it is a title."""
    for line, text in enumerate(document.head, start=1):
        for delimiter in DELIMITERS:
            if delimiter not in text or (delimiter == " " and re.search("[\t;,|]", text)):
                continue
            header = Header(document, line, delimiter, split_line(text, delimiter))
            if delimiter != " " and any(map(all, pairwise(map(is_number, header.cells)))):
                return None  # An onset and an offset: the data have begun.
            if has_extension(text.rstrip('" ')):
                break  # A recording without events, such as "recording 1.wav".
            if all(any(map(header.candidates, role.split("|"))) for role in roles):
                return header
    return None
