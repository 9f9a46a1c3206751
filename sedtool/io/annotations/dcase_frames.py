"""DCASE frame files as events: one for each stretch in which a source keeps its direction."""

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.labels import Labels
from sedtool.io.annotations import table
from sedtool.io.annotations.document import STDIN, Document
from sedtool.io.annotations.frame_files import CLASSES_2019, is_frame_file, read_frames
from sedtool.io.annotations.number_grids import read_grid


def recognise(document: Document) -> bool:
    """Whether this is a frame file of 2020 or later. Four fields leave the frame length open."""
    return is_frame_file(document) and document.head[0].count(",") >= 4


def read(document: Document) -> EventTable | Labels:
    layout = document.options.format
    if layout == "dcase2019" and table.recognise(document):  # That year's references are events.
        return table.read(document)
    if document.path == STDIN:
        raise InputError("stdin: frame files do not name their recording; give the file's path")
    frames = read_frames([document], layout=layout, reference=True)
    cells = read_grid(document.uncached(), ",")
    source = cells[:, 2] if len(frames) and cells.shape[1] > 4 else np.zeros(len(frames))

    azimuth, elevation = np.round([frames.azimuth, frames.elevation], 6) + 0.0
    constants = np.array([elevation, azimuth, source, frames.label])
    order = np.lexsort((frames.frame, *constants))
    breaks = (np.diff(frames.frame[order]) > 1) | np.diff(constants[:, order]).any(axis=0)
    first = order[np.append(True, breaks)[: len(frames)]]
    last = order[np.append(breaks, True)[: len(frames)]]

    names = frames.classes
    if layout == "dcase2019" and len(names) <= len(CLASSES_2019):
        names = CLASSES_2019
    grid = TimeGrid(frames.hop)
    events = document.events(
        grid.seconds(frames.frame[first]),
        grid.seconds(frames.frame[last] + 1),
        [names[code] for code in frames.label[first].tolist()],
        place=lambda _: str(document),
        optional={"azimuth": azimuth[first], "elevation": elevation[first]},
    )
    return events.rows(np.argsort(events.onset, kind="stable"))
