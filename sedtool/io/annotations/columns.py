"""What the columns of a table hold beside the times: recordings, labels, folds and measures."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from sedtool.io.annotations.header import TableHeader
from sedtool.io.annotations.numbers import MISSING, is_number, read_numbers
from sedtool.io.annotations.sheet import Sheet, unescape_formulas
from sedtool.io.names import has_extension, parts

# DCASE's few-shot tables have these marks in a column for each class.
FEW_SHOT_MARKS = {"POS": "present", "NEG": "absent", "UNK": "unsure"}
_STATUSES = {status: status for status in FEW_SHOT_MARKS.values()} | {"": "present"}

# Parts of column names.
_ABOUT_EVENTS = re.compile(
    r"note|comment|remark|descri|annotator|observer|author|reviewer|scene|view|quality|certain"
    r"|sex|^age|behavio|channel|individual|uuid|^(event|annotation|selection|row)?(id|no|nr)$"
)
_ABOUT_RECORDINGS = re.compile(
    r"video|audio|^rec|clip|file|track|session|media|^ytid|^ur[il]|^tape|^take|^wav(?!e)"
)
_ABOUT_PLACES = re.compile(r"date|site")
_TIERS = ("tier", "speaker", "participant")
_TO_DEGREES = dict.fromkeys(("", "deg", "degree", "degrees", "°"), 1.0)
_TO_DEGREES |= dict.fromkeys(("rad", "radian", "radians"), 180 / np.pi)
_TO_HERTZ = {"": 1.0, "hz": 1.0, "khz": 1000.0}


def recording_column(header: TableHeader, sheet: Sheet) -> int | None:
    """The column of recordings: by its name or, failing that, by the extensions in it."""
    found = header.find("filename")
    if found is None and "filename" not in header.document.options.columns:
        firsts = [next(filter(None, column), "").strip() for column in sheet.columns]
        return next((index for index, cell in enumerate(firsts) if has_extension(cell)), None)
    return found


def recording_names(header: TableHeader, sheet: Sheet, column: int) -> list[str]:
    """Each row's recording, under its folder if that has a column of its own."""
    names, folder = unescape_formulas(sheet.column(column)), header.find("folder")
    if folder is None or folder == column:
        return names
    folders = [cell.strip() for cell in unescape_formulas(sheet.column(folder))]
    # Kaleidoscope's folders lie below its input folder, of which a merged table has several.
    if (top := header.named("indir")) is not None and len(set(sheet.column(top)) - {""}) > 1:
        folders = [f"{a.strip()}/{b}" for a, b in zip(sheet.column(top), folders, strict=True)]
    return [
        f"{folder}/{name.strip()}" if folder and name.strip() and len(parts(name)) == 1 else name
        for folder, name in zip(folders, names, strict=True)
    ]


def refuse_unused_recording_column(header: TableHeader, sheet: Sheet, used: list[int]) -> None:
    """Stop at a column that may name recordings, whose events would otherwise be merged."""
    document = header.document
    if document.beside_audio or "filename" in document.options.columns:
        return
    for index, name in enumerate(header.names):
        if index in used or header.role_of(index) not in (None, "folder") or name in _TIERS:
            continue
        values = {cell.strip() for cell in sheet.column(index)}
        if len(values) < 2 or "" in values or _ABOUT_EVENTS.search(name):
            continue
        if _ABOUT_RECORDINGS.search(name) or not all(map(is_number, values)):
            called = header.cells[index] or index + 1
            quote = "" if re.fullmatch(r"\w+", str(called)) else "'"
            option = f"{quote}filename={called}{quote}"
            raise header.error(
                f"the column {called!r} may name recordings; if it does, give --column {option}, "
                "and if all rows are of one recording, --column filename=none"
            )


def label_column(header: TableHeader, sheet: Sheet, recordings: int | None) -> int | None:
    """The column of labels: by its name or, failing that, as the only one left with text."""
    if "label" in header.document.options.columns or "label" in header.layout:
        return header.find("label")
    filled = [
        index
        for index in range(len(header.cells))
        if index != recordings and any(map(str.strip, sheet.column(index)))
    ]
    found = [index for index in header.candidates("label") if index in filled]
    if not found:
        found = [index for index in filled if _may_hold_labels(header, sheet, index)]
        if len(found) == 1:
            header.document.mention(f"the labels are taken from column {header.cells[found[0]]!r}")
    if len(found) > 1:
        raise header.ambiguous("label", found)
    return found[0] if found else None


def _may_hold_labels(header: TableHeader, sheet: Sheet, index: int) -> bool:
    if header.unit(index) or header.role_of(index) not in (None, "label"):
        return False
    if any(
        p.search(header.names[index]) for p in (_ABOUT_EVENTS, _ABOUT_RECORDINGS, _ABOUT_PLACES)
    ):
        return False
    return not all(is_number(cell) for cell in set(sheet.column(index)) if cell.strip())


def kaleidoscope_labels(header: TableHeader, sheet: Sheet) -> list[str] | None:
    """Each row's manual ID or else its automatic one, if the table has automatic ones."""
    automatic = header.named("autoid" if "autoid" in header.names else "top1match")
    if automatic is None or "label" in header.document.options.columns:
        return None
    column = header.named("manualid")
    manual = [""] * len(sheet) if column is None else list(map(str.strip, sheet.column(column)))
    if any(manual) and not all(manual):
        header.document.mention(
            "rows without a manual ID take the automatic one; "
            "--column 'label=MANUAL ID' --ignore unlabelled leaves them out"
        )
    return [typed or found for typed, found in zip(manual, sheet.column(automatic), strict=True)]


def few_shot_columns(header: TableHeader, sheet: Sheet) -> list[int]:
    """The columns that are named after a class, and hold POS, NEG or UNK."""
    if "label" in header.document.options.columns:
        return []
    found = [
        index
        for index, name in enumerate(header.names)
        if name not in ("eventlabel", "label", "class", "species", "annotation", "calltype")
        and any(cell.strip().upper() in FEW_SHOT_MARKS for cell in _first_filled(sheet, index))
    ]
    # Beside a column of labels, such a column is a remark, like a sex that is not known.
    if not found or set(header.candidates("label")) - set(found):
        return []
    marks = {cell.strip().upper() for index in found for cell in sheet.column(index)}
    if "audiofilename" not in header.names and marks.isdisjoint({"POS", "NEG"}):
        return []  # UNK alone is also a common name for a class.
    for index in found:
        known = [cell.strip().upper() in (*FEW_SHOT_MARKS, "") for cell in sheet.column(index)]
        if not all(known):
            row = known.index(False)
            raise sheet.error(
                row,
                f"{sheet.column(index)[row]!r} is not POS, NEG or UNK; correct it, or if the "
                f"column holds classes, give --column 'label={header.cells[index]}'",
            )
    return found


def _first_filled(sheet: Sheet, index: int) -> Iterator[str]:
    return islice(filter(None, sheet.column(index)), 10)


def statuses(header: TableHeader, sheet: Sheet) -> list[str] | None:
    """Whether each row is present, absent or unsure, if the table has such a column."""
    if (column := header.find("status")) is None:
        return None
    cells = [cell.strip().lower() for cell in sheet.column(column)]
    if unknown := set(cells) - _STATUSES.keys():
        row = min(map(cells.index, unknown))
        raise sheet.error(
            row,
            f"the status is {cells[row]!r}; write present, absent or unsure, "
            "or take every row as an event with --column status=none",
        )
    return [_STATUSES[cell] for cell in cells]


def folds(header: TableHeader, sheet: Sheet, names: list[str] | None) -> dict[str, int]:
    """Each recording's fold, if the table has such a column."""
    if (column := header.find("fold")) is None:
        return {}
    found: dict[str, int] = {}
    for row, fold in enumerate(read_numbers(sheet, [column])[0].tolist()):
        name = header.document.recording if names is None else names[row].strip()
        if (cell := sheet.column(column)[row].strip()).lower() in MISSING:
            continue
        if not fold.is_integer() or fold < 0:
            raise sheet.error(
                row, f"the fold is {cell!r}; number the folds from 1, or give --column fold=none"
            )
        if found.setdefault(name, int(fold)) != fold:
            raise sheet.error(row, f"{name!r} is in fold {found[name]} too; keep it in one fold")
    return found


def measures(header: TableHeader, sheet: Sheet) -> Iterator[tuple[str, np.ndarray]]:
    """The scores, directions in degrees and frequency bounds in Hz that the table has."""
    for role in ("score", "azimuth", "elevation"):
        if (index := header.find(role)) is None:
            continue
        [values] = read_numbers(sheet, [index], header.document.options.decimal)
        unknown = ~np.isfinite(values)
        if role != "score":
            values = _converted(header, index, values, _TO_DEGREES, "degrees")
            for row in np.flatnonzero(unknown).tolist():
                if (cell := sheet.column(index)[row].strip()).lower() not in MISSING:
                    raise sheet.error(row, f"the {role} is {cell!r}; give it in degrees")
        if not unknown.any():
            yield role, values
        elif not unknown.all():
            header.document.mention(f"some events have no {role}, so that column is left out")
    for role in ("low_hz", "high_hz"):
        if (index := header.find(role)) is not None:
            [values] = read_numbers(sheet, [index], header.document.options.decimal)
            yield role, _converted(header, index, values, _TO_HERTZ, "Hz")


def _converted(
    header: TableHeader, index: int, values: np.ndarray, factors: dict[str, float], wanted: str
) -> np.ndarray:
    if (unit := header.unit(index)) not in factors:
        raise header.error(
            f"column {header.cells[index]!r} is in {unit!r}; give it in {wanted}, "
            f"or leave it out with --column {header.role_of(index)}=none"
        )
    return values if factors[unit] == 1 else np.round(values * factors[unit], 6)
