"""Annotations on named tiers, as Praat and ELAN keep them."""

from collections.abc import Sequence
from typing import NamedTuple

from sedtool.core.errors import InputError, UsageError, suggest
from sedtool.core.events import EventTable
from sedtool.io.annotations.document import Document


class Annotation(NamedTuple):
    onset: float
    offset: float
    text: str
    tier: str
    recording: str = ""  # Empty for the recording that the file is named after.


def chosen_tiers(document: Document, names: Sequence[str]) -> set[str]:
    """The tiers that `--tier` picks by name or number, or else all of them."""
    known = {str(number): name for number, name in enumerate(names, start=1)}
    known |= {name: name for name in names}
    if unknown := [name for name in document.options.tiers if name not in known]:
        raise InputError(f"{document}: has no tier {unknown[0]!r}; {suggest(unknown[0], names)}")
    return {known[name] for name in document.options.tiers} or set(names)


def events_of(document: Document, annotations: Sequence[Annotation]) -> EventTable:
    """An event for each annotation. Its class is the text or, if the user says so, the tier."""
    onset, offset, texts, tiers, names = zip(*annotations, strict=True) if annotations else [()] * 5
    source = document.options.columns.get("label")
    if source not in (None, "tier", "text"):
        raise UsageError(f"{document}: has no column {source!r}; give label=tier or label=text")
    if source is None and len(set(tiers)) > 1 and len(set(texts)) == 1 and len(texts[0]) <= 1:
        raise InputError(
            f"{document}: every tier has only the text {texts[0]!r}, so the classes may be the "
            "tiers' names; give --column label=tier or --column label=text"
        )
    return document.events(
        onset,
        offset,
        tiers if source == "tier" else texts,
        place=lambda row: f"{document}, tier {tiers[row]!r} at {onset[row]} s",
        names=[name or document.recording for name in names] if any(names) else None,
        points=True,
    )
