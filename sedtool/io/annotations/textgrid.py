"""Praat TextGrids in the long or short text form, through praatio."""

import re
import tempfile
from pathlib import Path
from typing import Any

from sedtool.core.errors import InputError, UsageError, suggest
from sedtool.core.events import EventTable
from sedtool.core.label_options import DEFAULTS
from sedtool.io.annotations.document import Document
from sedtool.io.names import suffix


def recognise(document: Document) -> bool:
    return suffix(document.path) == ".textgrid" or b'"ooTextFile' in document.content[:40]


def read(document: Document) -> EventTable:
    rows: list[tuple] = [
        (float(entry[0]), float(entry[-2]), entry[-1], tier.name)
        for tier in _chosen(document, _tiers(document))
        for entry in tier.entries
        if entry[-1] or len(entry) == 2  # An interval without text is a gap.
    ]
    onset, offset, texts, tiers = ([row[index] for row in rows] for index in range(4))
    return document.events(
        onset,
        offset,
        tiers if _tiers_are_classes(document, set(texts), set(tiers)) else texts,
        place=lambda row: f"{document}, tier {tiers[row]!r} at {onset[row]} s",
        points=True,
    )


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


def _chosen(document: Document, tiers: list[Any]) -> list[Any]:
    known = {str(number): tier for number, tier in enumerate(tiers, start=1)}
    known |= {tier.name: tier for tier in tiers}
    for name in set(document.options.tiers) - known.keys():
        remedy = suggest(name, [tier.name for tier in tiers])
        raise InputError(f"{document}: has no tier {name!r}; {remedy}")
    wanted = {known[name].name for name in document.options.tiers}
    return [tier for tier in tiers if not wanted or tier.name in wanted]


def _tiers_are_classes(document: Document, texts: set[str], tiers: set[str]) -> bool:
    source = document.options.columns.get("label")
    if source not in (None, "tier", "text"):
        raise UsageError(f"{document}: a TextGrid has no {source!r}; give label=tier or label=text")
    if source is None and len(tiers) > 1 and len(texts) == 1 and len(mark := min(texts)) <= 1:
        raise InputError(
            f"{document}: every tier has only the text {mark!r}, so the classes may be the tiers' "
            "names; give --column label=tier or --column label=text"
        )
    return source == "tier"
