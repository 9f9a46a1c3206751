"""The `--checked` option, which says in which time the labels are complete."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sedtool.core.checked import labelled_spans, parts_outside, unknown_time
from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import EVERY_CLASS, STATUSES, Labels, whole_recordings
from sedtool.core.paths import Source
from sedtool.core.wording import first_few
from sedtool.io.annotations import table
from sedtool.io.annotations.classes import spelled_like
from sedtool.io.annotations.document import UNLABELLED, Document
from sedtool.io.annotations.header import find_event_header
from sedtool.io.annotations.label_files import recording_name

log = logging.getLogger(__name__)

RULES = ("whole", "span", "events")


def checked_file(checked: Source | None) -> Path | None:
    """The table that the option names, or None if it names a rule."""
    if checked is None or (isinstance(checked, str) and checked in RULES):
        return None
    if not Path(checked).is_file():
        raise UsageError(f"--checked is {str(checked)!r}; give {', '.join(RULES)} or a table")
    return Path(checked)


def read_stretches(path: Path, options: LabelOptions) -> Labels:
    """Labels with only the checked stretches that a table lists. A name alone is checked wholly."""
    spelling = LabelOptions(
        encoding=options.encoding, decimal=options.decimal, time_unit=options.time_unit
    )
    document = Document(str(path), recording_name(path.name), spelling)
    if (header := find_event_header(document)) is None:
        raise InputError(f"{path}: has no header that names a filename, an onset and an offset")
    if not header.candidates("label"):  # A column of notes must not pass for the classes.
        document = replace(document, options=replace(spelling, columns={"label": "none"}))
    rows = table.read_rows(document).events()
    classes = tuple(EVERY_CLASS if name == UNLABELLED else name for name in rows.classes)
    alone = np.delete(np.array(rows.recordings, object), rows.recording)
    whole = whole_recordings(dict.fromkeys(alone, (EVERY_CLASS,)))
    checked = EventTable.concatenate([replace(rows, classes=classes), whole])
    return Labels(str(path), rows.reindex(classes=()), checked=checked)


def with_checked_time(parts: Sequence[Labels], checked: str | EventTable) -> list[Labels]:
    """The sources of labels, checked as one of `RULES` or a table of stretches says.

    Rows outside of a table's stretches are dropped. Tags are left as they are, and so are verdicts
    beside other timed labels.
    """
    timed = [part for part in parts if part.tags is None or part.events]
    chosen = [part for part in timed if part.checked is None] or timed
    if not chosen:
        raise UsageError("--checked applies to labels with times, and there are none; drop it")
    return [_checked(p, checked) if any(p is each for each in chosen) else p for p in parts]


def _checked(labels: Labels, checked: str | EventTable) -> Labels:
    if checked == "whole":
        return replace(labels, checked=None)
    if isinstance(checked, str):
        # A recording that is listed without any row is a negative, so it stays checked throughout.
        spans = labelled_spans(labels)
        return replace(labels, checked=spans if checked == "span" else spans.reindex(classes=()))

    names = dict.fromkeys([*checked.recordings, *labels.weakly_labelled])
    if unlisted := [name for name in labels.events.recordings if name not in names]:
        log.info("--checked does not list %s, whose labels are left out", first_few(unlisted))
    stretches = spelled_like(checked, labels.events.classes, where="--checked")
    labels = replace(labels.for_recordings([*names]), checked=stretches)
    only_stretches = Labels("", labels.events.reindex(classes=()), checked=stretches)
    tables: dict = {
        STATUSES[status]: parts_outside(rows, unknown_time(only_stretches, [*names], rows.classes))
        for status, rows in labels.by_status().items()
    }
    return replace(labels, **tables)
