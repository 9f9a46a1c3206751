"""DCASE frame files as events: each unbroken run of one source, with its mean direction."""

import logging
from dataclasses import replace
from functools import cache

import numpy as np

from sedtool.core.directions import to_angles, to_vectors
from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.io.annotations import table
from sedtool.io.annotations.document import STDIN, Document

log = logging.getLogger(__name__)


def recognise(document: Document) -> bool:
    """Rows of four fields leave the length of a frame open, and need the format option."""
    from sedtool.io.annotations.frame_files import is_frame_file  # It imports this package.

    return is_frame_file(document) and document.head[0].count(",") >= 4


def read(document: Document) -> EventTable:
    from sedtool.io.annotations.frame_files import CLASSES_2019, read_frames
    from sedtool.io.annotations.number_grids import read_grid

    layout = document.options.format
    if layout == "dcase2019" and table.recognise(document):  # That year's references are events.
        return table.read(document)
    if document.path == STDIN:
        raise InputError("stdin: frame files do not name their recording; give the file's path")
    frames = read_frames([document], layout=layout, reference=True)
    cells = read_grid(replace(document), ",")
    source = cells[:, 2] if len(frames) and cells.shape[1] > 4 else np.zeros(len(frames))

    order = np.lexsort((frames.frame, source, frames.label))
    frames, source = frames.rows(order), source[order]
    breaks = (np.diff(frames.frame) > 1) | (np.diff(source) != 0) | (np.diff(frames.label) != 0)
    first = np.flatnonzero(np.append(True, breaks)[: len(frames)])
    last = np.flatnonzero(np.append(breaks, True)[: len(frames)])
    sums = np.add.reduceat(to_vectors(frames.azimuth, frames.elevation), first)
    azimuth, elevation = np.round(to_angles(sums), 6) + 0.0
    if (np.linalg.norm(sums, axis=1) < 0.999 * np.diff(first, append=len(frames))).any():
        _mention_movement()

    names = frames.classes
    if layout == "dcase2019" and len(names) <= len(CLASSES_2019):
        names = CLASSES_2019
    grid = TimeGrid(frames.hop)
    events = document.events(
        grid.seconds(frames.frame[first]),
        grid.seconds(frames.frame[last] + 1),
        [names[code] for code in frames.label[first].tolist()],
        place=lambda _: str(document),
        optional={"azimuth": azimuth, "elevation": elevation},
    )
    return events.rows(np.argsort(events.onset, kind="stable"))


@cache
def _mention_movement() -> None:
    """Once, not for each of a data set's files."""
    log.warning("some sources move; as events, each has only its mean direction")
