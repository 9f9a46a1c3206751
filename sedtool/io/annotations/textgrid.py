"""Praat TextGrids in the long or short text form, through praatio."""

import re
import tempfile
from pathlib import Path
from typing import Any

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.label_options import DEFAULTS
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.tiers import Annotation, chosen_tiers, events_of
from sedtool.io.names import suffix


def recognise(document: Document) -> bool:
    return suffix(document.path) == ".textgrid" or b'"ooTextFile' in document.content[:40]


def read(document: Document) -> EventTable:
    tiers = _tiers(document)
    chosen = chosen_tiers(document, [tier.name for tier in tiers])
    annotations = [
        Annotation(float(entry[0]), float(entry[-2]), entry[-1], tier.name)
        for tier in tiers
        if tier.name in chosen
        for entry in tier.entries
        if entry[-1] or len(entry) == 2  # An interval without text is a gap.
    ]
    return events_of(document, annotations)


def _tiers(document: Document) -> list[Any]:
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    content = document.content
    if document.options.encoding != DEFAULTS.encoding:
        content = document.text.encode()
    if content.endswith(b'"'):  # Without a final line break, praatio drops the last entry.
        content += b"\n"
    try:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "grid").write_bytes(content)
            grid = textgrid.openTextgrid(f"{folder}/grid", True, "silence", "rename")
    except (AttributeError, LookupError, PraatioException, TypeError, ValueError):
        raise InputError(
            f"{document}: cannot be read as a TextGrid; "
            "open it in Praat, and use 'Save as text file' with UTF-8 or UTF-16"
        ) from None

    # praatio drops minus signs, and stops in silence at an entry that is cut short.
    if (grid.minTimestamp or 0) < 0:
        raise InputError(f"{document}: starts before 0 s; shift its times to zero in Praat")
    sizes = re.search(rb"<exists>\s*(?:size ?=)?\s*(\d+)", content.replace(b"\0", b""))
    last = grid.tiers[-1] if grid.tiers else None
    if (sizes and int(sizes[1]) != len(grid.tiers)) or (
        isinstance(last, textgrid.IntervalTier)
        and last.entries
        and last.entries[-1].end < last.maxTimestamp - 1e-6
    ):
        raise InputError(f"{document}: ends before its last tier does; save it again from Praat")
    return list(grid.tiers)
