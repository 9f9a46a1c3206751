"""Correct detections by the verdicts that a person gave on some of them."""

import logging
from dataclasses import replace

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import Labels
from sedtool.core.paths import Source
from sedtool.core.spans import overlaps
from sedtool.io.annotations.reading import read_label_files
from sedtool.io.names import match_names

log = logging.getLogger(__name__)


def corrected(events: EventTable, verdicts: Source | None, confirmed: bool) -> EventTable:
    """The events as the file `verdicts` corrects them, if there is one."""
    if verdicts is None:
        if confirmed:
            raise UsageError("--confirmed needs the verdicts; give --verdicts FILE")
        return events
    given = read_label_files(verdicts, options=LabelOptions(exact=True), estimate=True)
    return apply_verdicts(events, given, confirmed=confirmed)


def apply_verdicts(events: EventTable, verdicts: Labels, *, confirmed: bool = False) -> EventTable:
    """The detections as the verdicts correct them, with the extra column `confirmed` (1 or 0).

    A detection gives way to the verdict on it: a yes stands in its place with its own edges, and a
    no or an unsure removes it. Those without a verdict stay, unless only `confirmed` are wanted.
    """
    tables = _on_same_names(events, verdicts)
    events = events.reindex(classes=tables["present"].classes)
    yes = _without_repeats(tables["present"])
    judged = np.zeros(len(events), bool)
    for table in tables.values():
        judged[_judged(events, table)] = True
    remaining = events.rows(~judged & (not confirmed))
    # A yes within a much longer detection confirms that one, and is no second event.
    longer, within, _ = overlaps(remaining.class_spans(), yes.class_spans())
    added = _like_detections(yes.rows(~np.isin(np.arange(len(yes)), within)), events)
    is_confirmed = np.isin(np.arange(len(remaining)), longer).astype(int)
    result = EventTable.concatenate(
        [
            remaining.with_extra(confirmed=is_confirmed),
            added.with_extra(confirmed=np.ones(len(added), int)),
        ]
    )
    log.info(
        "%s: %d of %d detections have a verdict; %d events are confirmed, and %d unchecked ones %s",
        *(verdicts.source, judged.sum(), len(events), result.extra["confirmed"].sum()),
        *(np.sum(~judged) - is_confirmed.sum(), "are left out" if confirmed else "stay"),
    )
    return result.rows(np.lexsort((result.label, result.onset, result.recording)))


def _on_same_names(events: EventTable, verdicts: Labels) -> dict[str, EventTable]:
    """The verdicts of each status on the detections' recordings, over the classes of both."""
    listed = verdicts.events.recordings
    names = match_names(listed, events.recordings, where=verdicts.source)
    if listed and not names:
        raise InputError(
            f"{verdicts.source}: is about other recordings, such as {listed[0]!r}; "
            "give the verdicts on these detections"
        )
    tables = verdicts.with_recording_names(names).for_recordings(events.recordings).by_status()
    classes = tuple(dict.fromkeys([*events.classes, *tables["present"].used_classes()]))
    return {status: table.reindex(classes=classes) for status, table in tables.items()}


def _judged(events: EventTable, verdicts: EventTable) -> np.ndarray:
    """The detections that a verdict covers half of, or overlaps and quotes the score of."""
    event, verdict, shared = overlaps(events.class_spans(), verdicts.class_spans())
    same = shared >= (events.offset - events.onset)[event] / 2
    if events.score is not None and verdicts.score is not None:
        # Many detections have the highest score, so a no must cover them to remove them.
        same |= (events.score[event] == verdicts.score[verdict]) & (events.score[event] < 1)
    return event[same]


def _without_repeats(yes: EventTable) -> EventTable:
    """The verdicts, with only the last of those that two rounds gave on one sound."""
    spans = yes.class_spans()
    earlier, later, shared = overlaps(spans, spans)
    same = (earlier < later) & (shared >= np.minimum(*spans.length[[earlier, later]]) / 2)
    return yes.rows(~np.isin(np.arange(len(yes)), earlier[same]))


def _like_detections(yes: EventTable, events: EventTable) -> EventTable:
    """The verdicts with the detections' columns. What they lack comes from the one they overlap."""
    verdict, event, _ = overlaps(yes.class_spans(), events.class_spans())

    def borrowed(column: np.ndarray | None, missing: float | None) -> np.ndarray | None:
        if column is None:
            return None
        values = np.full(len(yes), missing)
        values[verdict] = column[event]
        return values

    return replace(
        yes,
        score=borrowed(events.score, 1.0),
        azimuth=borrowed(events.azimuth, np.nan),
        elevation=borrowed(events.elevation, np.nan),
        extra={name: np.asarray(borrowed(column, None)) for name, column in events.extra.items()},
    )
