"""ELAN's export as delimited text.

Without a header, a row is `tier [participant] begin end [duration] text [file]`. With one, the
times come first, and each tier has a column. Each time may be there in several spellings.
"""

import re
from dataclasses import replace

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import name_and_unit
from sedtool.io.annotations.non_data_rows import is_filler, without_totals
from sedtool.io.annotations.numbers import is_number, read_numbers
from sedtool.io.annotations.sheet import Sheet, split, split_line
from sedtool.io.annotations.tiers import Annotation, chosen_tiers, events_of
from sedtool.io.names import has_extension, parts, suffix

# The words before the dash depend on ELAN's language.
_TIME_COLUMN = re.compile(
    r"(?i)(?:-[ _]*|[ _]+(?=hh:mm:ss\.ms|ss\.msec))"
    r"(hh:mm:ss\.ms|ss\.msec|msec|pal(?:-50\w*)?|ntsc)\b"
)
_TIMECODE = re.compile(r"(\d+):(\d\d):(\d\d)[:;](\d\d)")
_DELIMITERS = "\t;,|"


def has_header(document: Document) -> bool:
    return _header(document) is not None


def recognise(document: Document) -> bool:
    if has_header(document):
        return True
    sheet = _rows_without_header(document)
    return sheet is not None and _layout(document, sheet) is not None


def read(document: Document) -> EventTable:
    header = _header(document)
    annotations = _read_tier_columns(document, *header) if header else _read_rows(document)
    label = document.options.columns.get("label")
    if header and label in header[2]:  # There, naming the column is choosing the tier.
        document = replace(document, options=replace(document.options, columns={}, tiers=[label]))
    tiers = list(dict.fromkeys(annotation.tier for annotation in annotations))
    chosen = chosen_tiers(document, tiers) if tiers else set()
    return events_of(document, [each for each in annotations if each.tier in chosen])


def _header(document: Document) -> tuple[int, str, list[str]] | None:
    """The header's line number, delimiter and cells, if there is one."""
    for number, line in enumerate(document.head[:10], start=1):
        if ("-" in line or ".ms" in line.lower()) and len(_TIME_COLUMN.findall(line)) >= 2:
            delimiter = max(_DELIMITERS, key=line.count)
            return number, delimiter, split_line(line, delimiter)
    return None


def _read_tier_columns(
    document: Document, line: int, delimiter: str, cells: list[str]
) -> list[Annotation]:
    sheet = _data_rows(split(document.text, delimiter, source=str(document), skip=line))
    times = {i: found for i, cell in enumerate(cells) if (found := _TIME_COLUMN.search(cell))}
    spelling = times[min(times)][1].lower()
    columns = {
        name_and_unit(cells[index][: found.start()])[0]: index
        for index, found in times.items()
        if found[1].lower() == spelling
    }
    names = list(columns)
    if not {"begintime", "endtime", "duration"} & set(names):  # Another language: in ELAN's order.
        columns = dict(zip(("begintime", "endtime"), columns.values(), strict=False))
    if "begintime" not in columns or not {"endtime", "duration"} & columns.keys():
        raise InputError(f"{document}:{line}: lacks the begin or end time; export it with both")
    end = columns.get("endtime", columns.get("duration", 0))
    onset, offset = _seconds(document, sheet, [columns["begintime"], end], spelling)
    if "endtime" not in columns:
        offset = np.round(onset + offset, 9)

    others = [index for index in range(len(sheet.columns)) if index not in times]
    files = _file_columns(sheet, others)
    recordings = _recordings(sheet, files)
    cells = cells + [""] * len(sheet.columns)
    roles = {name_and_unit(cells[index])[0]: index for index in others}
    about = [roles[name] for name in ("tier", "participant", "annotator") if name in roles]
    texts = [index for index in others if index not in files + about and cells[index]]
    annotations = []
    for row in range(len(sheet)):
        values = sheet.row(row)
        filled = [(values[index], cells[index]) for index in texts if values[index]] or [("", "")]
        for text, tier in filled:
            tier = values[roles["tier"]] if "tier" in roles else tier
            annotations.append(Annotation(onset[row], offset[row], text, tier, recordings[row]))
    if len(texts) > 1 and not document.options.tiers and "label" not in document.options.columns:
        listed = ", ".join(repr(cells[index]) for index in texts)
        document.mention(f"the columns {listed} are tiers, and each gives events; --tier chooses")
    return annotations


def _read_rows(document: Document) -> list[Annotation]:
    sheet = _rows_without_header(document)
    if sheet is None or (layout := _layout(document, sheet)) is None:
        raise InputError(f"{document}: is not ELAN's export of tier, begin, end and annotation")
    begin, end, text = layout
    rest = [i for i in range(text + 1, len(sheet.columns)) if any(map(str.strip, sheet.column(i)))]
    files = _file_columns(sheet, rest)
    if unknown := [index for index in rest if index not in files]:
        raise sheet.error(
            0,
            f"column {unknown[0] + 1} is no part of ELAN's export; say what the columns hold, as "
            f"in --column onset={begin + 1} --column offset={end + 1} --column label={text + 1}",
        )
    if begin == 1 or any(sheet.column(1)):
        document.mention(
            "read as ELAN's export, with tiers in column 1; "
            "if that column names recordings, give --column filename=1"
        )
    onset, offset = _seconds(document, sheet, [begin, end], _spelling(document, sheet, begin, end))
    columns = (sheet.column(text), map(str.strip, sheet.column(0)), _recordings(sheet, files))
    return list(map(Annotation, onset.tolist(), offset.tolist(), *columns))


def _rows_without_header(document: Document) -> Sheet | None:
    """The rows, if the first one with times starts with a word that may be a tier's name."""
    if document.options.numbers_columns:
        return None
    for skip, line in enumerate(document.head):
        delimiter = next((mark for mark in _DELIMITERS if mark in line), "\t")
        cells = split_line(line, delimiter)
        if is_filler(cells) or len(list(filter(None, cells))) < 2:
            continue
        if _is_time(cells[0]) or has_extension(cells[0]) or sum(map(_is_time, cells)) < 2:
            return None
        return _data_rows(split(document.text, delimiter, source=str(document), skip=skip))
    return None


def _layout(document: Document, sheet: Sheet) -> tuple[int, int, int] | None:
    """The columns of the begin, the end and the text, if the rows have ELAN's shape."""
    timed = [any(map(_is_time, column[:50])) for column in sheet.columns] + [False] * 5
    begin = next((index for index in (1, 2, 3) if timed[index] and timed[index + 1]), None)
    if begin is None:
        return None
    if _TIMECODE.fullmatch(sheet.row(0)[begin]):
        raise sheet.error(0, "these time codes do not give their frame rate; export as ss.msec")
    times = read_numbers(sheet, range(begin, timed.index(False, begin)), document.options.decimal)
    repeats = [_agree(values, times[0]) or _agree(values / 1000, times[0]) for values in times]
    spellings = repeats.index(False) if False in repeats else 1
    if len(times) < 2 * spellings:
        return None
    end, after = begin + spellings, begin + 2 * spellings
    durations = times[2 * spellings :]
    if len(durations) >= spellings and any(map(_is_time, sheet.column(after)[:1])):
        if _agree(times[spellings] - times[0], durations[0]):
            return begin, end, after + spellings
        if any(map(str.strip, sheet.column(after + spellings))):
            return None  # Numbers that are neither the durations nor the text.
    no_participant = begin > 1 and not any(map(str.strip, sheet.column(1)))
    return (
        (begin, end, after) if spellings > 1 or no_participant or document.options.format else None
    )


def _agree(values: np.ndarray, others: np.ndarray) -> bool:
    """Whether times are equal but for rounding. Time codes and faulty cells are NaN, and pass."""
    return not (np.abs(values - others) > 0.002).any()


def _spelling(document: Document, sheet: Sheet, begin: int, end: int) -> str:
    """How times without a header are spelt. ELAN always gives seconds a fraction."""
    if document.options.time_unit:
        return ""
    values = read_numbers(sheet, [begin, end], document.options.decimal)
    text = "".join(sheet.column(begin) + sheet.column(end))
    if ":" in text or (values % 1 > 0).any():
        return "ss.msec"
    # A spreadsheet adds or drops ".0", so whole numbers must also be of a likely size.
    has_fraction, is_short = bool(re.search("[.,]", text)), np.nanmax(values[1] - values[0]) < 100
    if has_fraction and is_short:
        return "ss.msec"
    if not has_fraction and np.nanmax(values) >= 200:
        return "msec"
    raise sheet.error(0, "the times may be seconds or milliseconds; give --time-unit s or ms")


def _seconds(document: Document, sheet: Sheet, columns: list[int], spelling: str) -> np.ndarray:
    if spelling.startswith(("pal", "ntsc")):
        return np.array([[_timecode(c, spelling) for c in sheet.column(i)] for i in columns])
    per_second = 1000 if spelling == "msec" else 1 if spelling else document.options.per_second
    return read_numbers(sheet, columns, document.options.decimal) / per_second


def _timecode(cell: str, standard: str) -> float:
    """The seconds of hh:mm:ss:ff. NTSC skips two frame numbers in nine minutes out of ten."""
    if not (found := _TIMECODE.fullmatch(cell.strip())):
        return np.nan
    hours, minutes, seconds, frames = map(int, found.groups())
    minutes += 60 * hours
    seconds += 60 * minutes
    if standard == "ntsc":
        return round((30 * seconds + frames - 2 * (minutes - minutes // 10)) * 1001 / 30_000, 3)
    return round(seconds + frames / (25 if standard == "pal" else 50), 3)


def _is_time(cell: str) -> bool:
    return is_number(cell) or bool(_TIMECODE.fullmatch(cell.strip()))


def _data_rows(sheet: Sheet) -> Sheet:
    sheet = without_totals(sheet)
    return sheet.rows(np.array([not is_filler(sheet.row(row)) for row in range(len(sheet))], bool))


def _file_columns(sheet: Sheet, among: list[int]) -> list[int]:
    """The columns with the name and the path of each row's file, in an export of several."""
    first = [cell.strip() for cell in sheet.row(0)] if len(sheet) else []
    return [i for i in among if first and (suffix(first[i]) == ".eaf" or has_extension(first[i]))]


def _recordings(sheet: Sheet, files: list[int]) -> list[str]:
    if not files:
        return [""] * len(sheet)
    paths = max((sheet.column(index) for index in files), key=lambda cells: len(parts(cells[0])))
    return [re.sub(r"(?i)\.eaf$", "", path.strip()) for path in paths]
