"""ELAN's own files (`.eaf`)."""

from dataclasses import replace
from urllib.parse import unquote
from xml.etree import ElementTree

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.tiers import Annotation, chosen_tiers, events_of
from sedtool.io.names import AUDIO_SUFFIXES, fold_case, parts, stem, suffix


def recognise(document: Document) -> bool:
    return suffix(document.path) == ".eaf" or b"<ANNOTATION_DOCUMENT" in document.content[:500]


def read(document: Document) -> EventTable:
    try:
        root = ElementTree.fromstring(document.content)
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(f"it holds {root.tag}")
        recording, start = _linked_audio(document, root)
        annotations = _annotations(document, root, start)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{document}: is no ELAN file ({error}); save it again from ELAN"
        ) from None
    return replace(events_of(document, annotations), recordings=(recording,))


def _linked_audio(document: Document, root: ElementTree.Element) -> tuple[str, int]:
    """The recording's name, and the millisecond of it at which ELAN's timeline starts."""
    starts = {
        parts(unquote(media.get("MEDIA_URL", "")))[-1]: int(media.get("TIME_ORIGIN", 0))
        for media in root.iter("MEDIA_DESCRIPTOR")
    }
    for name, start in starts.items():
        if fold_case(stem(name)) == fold_case(stem(document.recording)):
            return document.recording, start
    audio = [name for name in starts if suffix(name) in AUDIO_SUFFIXES] or list(starts)
    if not audio:
        return document.recording, 0
    return document.recording if document.beside_audio else audio[0], starts[audio[0]]


def _annotations(document: Document, root: ElementTree.Element, start: int) -> list[Annotation]:
    """The annotations of the chosen tiers. One on a dependent tier has its parent's times."""
    slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
    by_id = {each.get("ANNOTATION_ID"): each for each in root.iterfind("TIER/ANNOTATION/*")}
    tiers = {tier.attrib["TIER_ID"]: tier for tier in root.iter("TIER")}
    chosen = chosen_tiers(document, list(tiers))
    annotations = []
    for name in (name for name in tiers if name in chosen):
        for element in tiers[name].iterfind("ANNOTATION/*"):
            aligned = element
            for _ in tiers:  # No chain of parents is longer than the list of tiers.
                aligned = by_id[aligned.get("ANNOTATION_REF", aligned.get("ANNOTATION_ID"))]
            begin, end = (slots[aligned.attrib[f"TIME_SLOT_REF{n}"]] for n in (1, 2))
            if begin is None or end is None:
                raise InputError(
                    f"{document}: the tier {name!r} has annotations without times; "
                    "align them in ELAN, or choose other tiers with --tier"
                )
            if aligned is not element and not document.options.tiers:
                document.mention(f"the dependent tier {name!r} gives events too; --tier chooses")
            text = element.findtext("ANNOTATION_VALUE", "")
            onset, offset = ((start + int(time)) / 1000 for time in (begin, end))
            annotations.append(Annotation(onset, offset, text, name))
    return annotations
