"""Soft labels, which give each class a value from 0 to 1 in each segment, as MAESTRO does."""

from dataclasses import replace

from sedtool.core.labels import Labels
from sedtool.io.annotations.document import Document

THRESHOLD = 0.5


def split_soft_labels(document: Document, labels: Labels) -> Labels:
    """The labels with each row of a low value marked absent. An estimate keeps them as events."""
    rows = labels.events
    if document.estimate or rows.score is None or (rows.score > THRESHOLD).all():
        return labels
    document.mention(
        f"holds soft labels, of which only values above {THRESHOLD} are events; "
        "--column score=none takes every row"
    )
    events = rows.rows(rows.score > THRESHOLD)
    events = events.reindex(classes=events.used_classes())
    return replace(labels, events=events, absent=rows.rows(rows.score <= THRESHOLD))
