"""Another system's frame scores as an output, with events from our own detector."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.frames import FrameScores
from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings
from sedtool.detection.detector import Detector, Frames
from sedtool.detection.levels import filter_levels
from sedtool.detection.options import override
from sedtool.evaluation.outputs import Found, Output
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.score_tables import read_score_tables


def score_table_output(
    where: str, documents: Sequence[Document], detection: Mapping[str, Any]
) -> Output:
    classes, tables = read_score_tables(documents)
    settings = override(DetectionSettings(), detection, classes)
    # Frames may differ in length. The usual one turns the filters' seconds into frames.
    usual = np.median(np.diff(next(iter(tables.values())).edges))
    grid = TimeGrid(Fraction(usual).limit_denominator(10**6))

    def exact(name: str) -> FrameScores:
        """In the precision of the text, in which thresholds are meant too."""
        return replace(tables[name], values=tables[name].values.astype(np.float64, copy=False))

    def events(name: str) -> EventTable:
        table = exact(name)
        found = Detector(classes, grid, settings).detect([Frames(table.values)], name).events
        first, stop = (grid.position(time).astype(np.intp) for time in (found.onset, found.offset))
        return replace(found, onset=table.edges[first], offset=table.edges[stop])

    def detect(names: Sequence[str]) -> Found:
        return EventTable.concatenate([EventTable.of({}), *map(events, names)]), None

    def scores(name: str) -> FrameScores:
        table = exact(name)
        return FrameScores(filter_levels(table.values, grid, settings, classes), table.edges)

    ends = {name: float(table.edges[-1]) for name, table in tables.items()}
    return Output(
        where=where, recordings=(*tables,), classes=classes, detect=detect, scores=scores, ends=ends
    )
