"""Frame scores as sed_scores_eval stores them: a file a clip, and a column a class."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.frames import FrameScores
from sedtool.execution.processes import map_many
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.number_grids import read_grid
from sedtool.io.annotations.numbers import is_number

_EVENT_COLUMNS = {"event_label", "label", "class", "filename", "score"}
_ROUNDING = 1e-5  # Seconds by which a row may miss the end of the one before it.


def is_score_table(document: Document) -> bool:
    header, row = (line.split("\t") for line in [*document.head, ""][:2])
    named = header[:2] == ["onset", "offset"] and not _EVENT_COLUMNS.intersection(header)
    return named and len(header) > 2 and all(map(is_number, row))


def read_score_tables(
    documents: Sequence[Document],
) -> tuple[tuple[str, ...], dict[str, FrameScores]]:
    """The classes in the first table's order, and each recording's scores in that order.

    Scores are float32 where that loses nothing.
    """
    classes = _header(documents[0])[2:]
    tables = map_many(partial(_read, classes), documents)
    return tuple(classes), {d.recording: own for d, own in zip(documents, tables, strict=True)}


def _header(document: Document) -> list[str]:
    return document.text.partition("\n")[0].split("\t")


def _read(classes: list[str], document: Document) -> FrameScores:
    document = replace(document)  # A copy, whose text is freed once it has been read.
    header = _header(document)
    if header[:2] != ["onset", "offset"] or sorted(header[2:]) != sorted(set(classes)):
        raise InputError(
            f"{document}:1: expected the columns onset, offset and each of "
            f"{', '.join(dict.fromkeys(classes))} once; give the score tables of one system"
        )
    rows = read_grid(document, "\t", skip=1)
    if rows.shape[1] != len(header):
        raise InputError(f"{document}:2: expected a row of {len(header)} numbers; correct it")
    onset, offset, values = rows[:, 0], rows[:, 1], rows[:, 2:]
    edges = np.append(onset, offset[-1])
    broken = (np.abs(edges[1:] - offset) > _ROUNDING) | (edges[1:] <= onset) | (onset < 0)
    if broken.any():
        raise InputError(
            f"{document}:{broken.argmax() + 2}: this frame does not run from its onset to the "
            "next one; give frames in order from 0, without gaps or overlaps"
        )
    if header[2:] != classes:
        values = values[:, [header[2:].index(name) for name in classes]]
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    return FrameScores(narrow if np.array_equal(narrow, values) else values, edges)
