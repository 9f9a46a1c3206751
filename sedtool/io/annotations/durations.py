"""Tables of `filename` and `duration`, as DESED gives them."""

from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import PER_SECOND, find_header
from sedtool.io.annotations.numbers import read_numbers
from sedtool.io.annotations.sheet import split, unescape_formulas


def read_durations(path: str | Path, options: LabelOptions = DEFAULTS) -> dict[str, float]:
    """Seconds by recording. A recording may be repeated, with the same duration."""
    document = Document(str(path), options=LabelOptions(encoding=options.encoding))
    header = find_header(document, "filename", "duration")
    if header is None:
        raise InputError(f"{path}: has no header that names a filename and a duration; add one")
    sheet = split(document.text, header.delimiter, source=str(path), skip=header.line)
    name_column, duration_column = (header.candidates(r)[0] for r in ("filename", "duration"))
    sheet = sheet.rows(np.array([bool(name.strip()) for name in sheet.column(name_column)], bool))
    (seconds,) = read_numbers(sheet, [duration_column], options.decimal)
    if (unit := header.unit(duration_column) or "s") not in PER_SECOND and ":" not in unit:
        raise header.error(f"the durations are in {unit!r}; give them in seconds")
    if not (valid := np.isfinite(seconds) & (seconds > 0)).all():
        raise sheet.error(int(valid.argmin()), "the duration is not a positive number; correct it")

    names = [name.strip() for name in unescape_formulas(sheet.column(name_column))]
    values = (seconds / PER_SECOND.get(unit, 1)).tolist()
    durations: dict[str, float] = {}
    for index, (name, value) in enumerate(zip(names, values, strict=True)):
        if durations.setdefault(name, value) != value:
            raise sheet.error(index, f"{name} lasts {durations[name]} s further up; correct one")
    return durations
