"""Event tables as pandas data frames, with the columns of our own table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sedtool.core.events import OPTIONAL_COLUMNS, EventTable
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.io.annotations.classes import apply_class_options
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.reading import parse_document


def to_pandas(events: EventTable) -> pd.DataFrame:
    """Return a data frame of `filename`, `onset`, `offset`, `event_label` and any optional columns.

    As in our files, a recording without events has a row with its name alone.
    """
    optional = {name: getattr(events, name) for name in OPTIONAL_COLUMNS}
    rows = pd.DataFrame(
        {
            "onset": events.onset,
            "offset": events.offset,
            "event_label": np.array(events.classes, object)[events.label],
            **{name: column for name, column in optional.items() if column is not None},
            **events.extra,
        }
    )
    silent = np.setdiff1d(np.arange(len(events.recordings)), events.recording)
    rows = rows.reindex(range(len(events) + len(silent)))
    names = np.array(events.recordings, object)[np.append(events.recording, silent)]
    rows.insert(0, "filename", names)
    return rows


def from_pandas(
    frame: pd.DataFrame, *, name: str = "samples", options: LabelOptions = DEFAULTS
) -> EventTable:
    """Return a data frame's events. Its columns are recognised and checked as a label file's are.

    Without a column of file names, the events are those of one recording called `name`.
    """
    named_index = any(level is not None for level in frame.index.names)
    text = frame.to_csv(sep="\t", index=named_index).encode(errors="surrogateescape")
    options = replace(options, encoding=DEFAULTS.encoding)
    document = Document("the data frame", name, options, estimate=True, data=text)
    return apply_class_options(parse_document(document), options).events
