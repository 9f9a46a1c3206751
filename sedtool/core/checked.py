"""Checked time: where labels tell whether a class is present, and where they leave it open."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.labels import END, EVERY_CLASS, Labels, whole_recordings
from sedtool.core.spans import Spans, overlaps, overlay, union

NO_SPANS = Spans(np.zeros(0, np.intp), np.zeros(0), np.zeros(0))


def unknown_time(labels: Labels, recordings: Sequence[str], classes: Sequence[str]) -> Spans:
    """The seconds in which a class is neither known to be present nor known to be absent.

    The spans are sorted and apart, and their group is `recording * len(classes) + class`. An event
    or an `absent` row counts as known even within an unsure stretch.
    """
    if labels.is_complete:
        return NO_SPANS
    partly = whole_recordings(dict.fromkeys(labels.partly_checked, (EVERY_CLASS,)))

    def spans(*tables: EventTable | None) -> Spans:
        each = [_spans_over(table, recordings, classes) for table in tables if table]
        return Spans(*map(np.concatenate, zip(NO_SPANS, *each, strict=True)))

    pieces, (partial, checked, doubtful, stated) = overlay(
        spans(partly),
        spans(labels.checked),
        spans(labels.unsure, labels.tags),
        spans(labels.events, labels.absent),
    )
    unchecked = (partial > 0) & (checked == 0)
    return union(pieces.pick((unchecked | (doubtful > 0)) & (stated == 0)))


def _spans_over(table: EventTable, recordings: Sequence[str], classes: Sequence[str]) -> Spans:
    """The rows as spans over these names. A row for `EVERY_CLASS` is repeated for each class."""
    count = len(classes)
    table = table.reindex(recordings=recordings, classes=[*classes, EVERY_CLASS])
    of_one, of_all = np.flatnonzero(table.label < count), np.flatnonzero(table.label == count)
    rows = np.concatenate([of_one, of_all.repeat(count)])
    label = np.concatenate([table.label[of_one], np.tile(np.arange(count), len(of_all))])
    return Spans(table.recording[rows] * count + label, table.onset[rows], table.offset[rows])


def are_verdicts(labels: Labels) -> bool:
    """Whether a table with statuses judges single candidates, and is silent about other time.

    Complete labels have no need to mark absence, and no detector's scores.
    """
    return bool(labels.absent) or labels.events.score is not None


def labelled_spans(labels: Labels) -> EventTable:
    """A row for every class, from the first to the last timed row of each recording with one."""
    rows = EventTable.concatenate(list(labels.by_status().values()))
    first, last = np.full(len(rows.recordings), END), np.zeros(len(rows.recordings))
    np.minimum.at(first, rows.recording, rows.onset)
    np.maximum.at(last, rows.recording, rows.offset)
    marked = np.unique(rows.recording)
    whole = whole_recordings(dict.fromkeys(rows.used_recordings(), (EVERY_CLASS,)))
    return replace(whole, onset=first[marked], offset=last[marked])


def merge(parts: Sequence[Labels]) -> Labels:
    """All that several sources know together, where they may annotate the same recordings.

    What any source has checked is checked, and an event that two of them mark counts once. A tag
    is dropped where a source that is complete for the recording has timed that class.
    """
    if len(parts) == 1:
        return parts[0]
    distinct: list[Labels] = []
    for part in parts:
        events = part.events
        for earlier in distinct:
            events = events.rows(~_mostly_within(events, earlier.events))
        distinct.append(replace(part, events=events))
    merged = Labels.concatenate(distinct, source=" and ".join(part.source for part in parts))

    # For each recording that some source has checked wholly: the classes that such sources name.
    sought: dict[str, set[str]] = {}
    timed: set[tuple[str, str]] = set()
    for part in parts:
        whole = set(part.events.recordings) - set(part.partly_checked)
        named = {label for table in part.tables().values() for label in table.classes}
        sought |= {name: named | sought[name] if name in sought else named for name in whole}
        timed |= {pair for pair in _pairs(part.events) if pair[0] in whole}
    if merged.checked is not None:
        partly = [name for name in merged.partly_checked if name not in sought]
        merged = replace(merged, checked=merged.checked.reindex(recordings=partly))
    if merged.tags:
        untimed = np.array([pair not in timed for pair in _pairs(merged.tags)])
        merged = replace(merged, tags=merged.tags.rows(untimed))

    # An event of a class that those sources never name shows that they did not look for it.
    overlooked: dict[str, list[str]] = {}
    for name, label in sorted(set(_pairs(merged.events))):
        if name in sought and label not in sought[name]:
            overlooked.setdefault(name, []).append(label)
    if overlooked:
        unsure = [*filter(None, [merged.unsure]), whole_recordings(overlooked)]
        merged = replace(merged, unsure=EventTable.concatenate(unsure))
    return merged


def _pairs(table: EventTable) -> list[tuple[str, str]]:
    """Each row's recording and class."""
    codes = zip(table.recording.tolist(), table.label.tolist(), strict=True)
    return [(table.recordings[recording], table.classes[label]) for recording, label in codes]


def covered_seconds(rows: EventTable, cover: Spans) -> np.ndarray:
    """How much of each row lies in `cover`, whose spans are apart and grouped as the rows are."""
    row, _, shared = overlaps(rows.class_spans(), cover)
    return np.bincount(row, shared, len(rows))


def parts_outside(rows: EventTable, gaps: Spans) -> EventTable:
    """What is left of the rows without the `gaps`, which are grouped by recording and class."""
    spans = rows.class_spans()
    row, gap, _ = overlaps(spans, gaps)
    by_row = spans._replace(group=np.arange(len(rows))), gaps.pick(gap)._replace(group=row)
    pieces, (inside, in_gap) = overlay(*by_row)
    kept = pieces.pick((inside > 0) & (in_gap == 0))
    return replace(rows.rows(kept.group), onset=kept.start, offset=kept.stop)


def _mostly_within(events: EventTable, others: EventTable) -> np.ndarray:
    """A mask of the events that `others` of the same class cover for more than half."""
    cover = union(_spans_over(others, events.recordings, events.classes))
    return 2 * covered_seconds(events, cover) > events.offset - events.onset
