"""Sonic Visualiser's region layers: `.svl`, or CSV rows of time, value, duration and label."""

from xml.etree import ElementTree

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.labels import Labels
from sedtool.io.annotations import table
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.numbers import read_numbers
from sedtool.io.annotations.sheet import split
from sedtool.io.names import suffix


def recognise(document: Document) -> bool:
    """Whether it is a layer file. Its CSV looks like other tables, and needs the format option."""
    return suffix(document.path) == ".svl"


def read(document: Document) -> EventTable | Labels:
    if document.text.lstrip().startswith("<"):
        return _read_layer(document)
    if table.recognise(document):
        return table.read(document)
    sheet = split(document.text, "\t" if "\t" in document.text else ",", source=str(document))
    sheet = sheet.rows(np.array([any(sheet.row(row)) for row in range(len(sheet))], dtype=bool))
    onset, duration = (
        read_numbers(sheet, [0, 2], document.options.decimal) / document.options.per_second
    )
    # A layer of notes has a level before the label.
    labels = sheet.column(4 if any(sheet.column(4)) else 3)
    offset = np.round(onset + duration, 9)
    return document.events(onset, offset, labels, place=sheet.place, points=True)


def _read_layer(document: Document) -> EventTable:
    try:
        root = ElementTree.fromstring(document.text)
        [model] = root.iter("model")
        points = list(root.iter("point"))
        first = np.array([int(point.attrib["frame"]) for point in points])
        length = np.array([int(point.get("duration", 0)) for point in points])
        rate = float(model.attrib["sampleRate"])
    except (ElementTree.ParseError, KeyError, ValueError):
        raise InputError(
            f"{document}: is not one annotation layer; export it again from Sonic Visualiser"
        ) from None
    return document.events(
        first / rate,
        (first + length) / rate,
        [point.get("label", "") for point in points],
        place=lambda row: f"{document}, point {row + 1}",
        points=True,
    )
