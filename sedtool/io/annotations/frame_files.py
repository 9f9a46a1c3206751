"""DCASE frame files: a file for each recording, and a row for each active source in each frame."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from sedtool.core.directions import to_angles
from sedtool.core.errors import InputError, UsageError, choose
from sedtool.core.events import FrameTable
from sedtool.core.frames import to_frames
from sedtool.core.movement import STEP, class_numbers
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.number_grids import read_grid
from sedtool.io.names import stem
from sedtool.io.writer.outputs import OutputFolder

log = logging.getLogger(__name__)

HOP_2019, HOP_2020 = Fraction(1, 50), STEP
LAYOUTS = {"dcase2019": HOP_2019, "dcase2022": HOP_2020, "dcase2024": HOP_2020}
CLASSES_2019 = (
    *("knock", "drawer", "clearthroat", "phone", "keysDrop", "speech"),
    *("keyboard", "pageturn", "cough", "doorslam", "laughter"),
)
LAST_FRAME, LAST_CLASS = 10**9, 9999
RANGES = {"azimuth": (-360, 360), "elevation": (-90, 90), "distance": (0, np.inf)}

_ROW = re.compile(r"\s*-?\d+(\.0)?\s*,\s*-?\d+(\.0)?\s*(,[-+.\deE ]+){2,5}")


def is_frame_file(document: Document) -> bool:
    return bool(_ROW.fullmatch(next(filter(str.strip, document.head), "")))


def read_frames(
    documents: Sequence[Document],
    *,
    layout: str | None = None,
    hop: Fraction = HOP_2020,
    reference: bool = False,
    mapper: Callable = map,
) -> FrameTable:
    """The rows in their order, with each class named by its number.

    `layout` settles what the content leaves open: the hop of rows with four fields, which is
    `hop` otherwise, and whether six fields end in x, y, z (dcase2022) or in a distance (dcase2024).
    `mapper` may parse the files in parallel.
    """
    files = list(zip(documents, mapper(_read_rows, documents), strict=True))
    filled = [(document, rows) for document, rows in files if len(rows)]
    first, width = (filled[0][0], filled[0][1].shape[1]) if filled else (files[0][0], 4)
    if others := [document for document, rows in filled if rows.shape[1] != width]:
        raise InputError(f"{others[0]}: has other columns than {first}; give files of one layout")
    if layout:
        hop = choose(LAYOUTS, layout, "layout of frame files")
    frame, label, *rest = np.concatenate([np.zeros((0, width)), *(rows for _, rows in filled)]).T

    # A fifth field is the source's number, which plays no part in any score.
    place = np.array(rest if width == 4 else rest[1:])
    if width == 7 or (width == 6 and _is_cartesian(place, layout, reference, first)):
        place = np.array([*to_angles(place[:3].T), *place[3:]])
    distance = place[2] / (100 if reference else 1) if len(place) > 2 else None
    if distance is not None and not reference and np.median(distance) > 30:
        log.warning("%s: estimated distances are read as metres; these look like cm", first)
    _check_ranges(filled, *place)
    return FrameTable(
        recordings=tuple(document.recording for document, _ in files),
        classes=tuple(map(str, range(int(label.max(initial=-1)) + 1))),
        recording=np.repeat(np.arange(len(files)), [len(rows) for _, rows in files]),
        label=label.astype(np.intp),
        hop=hop if width == 4 else HOP_2020,
        frame=frame.astype(np.int64),
        azimuth=place[0],
        elevation=place[1],
        distance=distance,
    )


def _read_rows(document: Document) -> np.ndarray:
    rows = read_grid(document.uncached(), ",")
    if not len(rows):
        return rows
    if not 4 <= rows.shape[1] <= 7:
        raise InputError(f"{document}: has {rows.shape[1]} columns; a frame file has 4 to 7")
    indices = rows[:, :2]
    wrong = (indices < 0) | (indices != indices.round()) | (indices > [LAST_FRAME, LAST_CLASS])
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        name, last = (("frame", LAST_FRAME), ("class", LAST_CLASS))[column]
        raise InputError(
            f"{_place(document, row)}: {indices[row, column]:g} is not a {name} number; "
            f"give a whole number from 0 to {last}"
        )
    return rows


def _check_ranges(files: Sequence[tuple[Document, np.ndarray]], *columns: np.ndarray) -> None:
    """Refuse impossible angles and distances. `columns` run through the rows of all `files`."""
    ends = np.cumsum([len(rows) for _, rows in files])
    for (name, (low, high)), values in zip(RANGES.items(), columns, strict=False):
        if (wrong := (values < low) | (values > high)).any():
            row = int(wrong.argmax())
            index = int(np.searchsorted(ends, row, side="right"))
            document, rows = files[index]
            raise InputError(
                f"{_place(document, row - ends[index] + len(rows))}: the {name} {values[row]:g} is "
                f"not from {low:g} to {high:g}; check the order of the columns, and their units"
            )


def _place(document: Document, row: int) -> str:
    """The file and line of a row. Blank lines hold no row."""
    lines = [number for number, line in enumerate(document.text.split("\n"), 1) if line.strip()]
    return f"{document}:{lines[row]}"


def _is_cartesian(
    place: np.ndarray, layout: str | None, reference: bool, document: Document
) -> bool:
    """Whether three columns are x, y, z, rather than azimuth, elevation and distance.

    Vectors are short, no distance is negative, and no system puts all sources straight ahead.
    """
    if layout and not reference:  # In 2023, references had distances and estimates did not.
        return layout == "dcase2022"
    if np.abs(place[:2]).max() > 10 or place[2].min() > 10:
        return False
    if place[2].min() < 0 or np.abs(place).max() <= 1.001:
        return True
    if layout:
        return layout == "dcase2022"
    raise InputError(
        f"{document}: its last three columns may be x, y, z or azimuth, elevation, distance; "
        "say which with --label-format dcase2022 or dcase2024"
    )


def on_2019_grid(table: FrameTable) -> FrameTable:
    """Frames of 20 ms, and the nearest multiples of 10 degrees, since the scorer rounds down."""
    table = to_frames(table, HOP_2019)
    azimuth, elevation = (np.round(a / 10) * 10 for a in (table.azimuth, table.elevation))
    return replace(table, azimuth=(azimuth + 180) % 360 - 180, elevation=elevation)


def write_frame_files(
    tables: Iterable[FrameTable | None],
    output: str | Path | None,
    *,
    layout: str,
    inputs: Iterable[str | Path] = (),
    force: bool = False,
) -> None:
    """Write a file for each recording, empty if it has no events, as the official scorers read it.

    `layout` is "dcase2019" or "dcase2022". A table that is None has no directions.
    """
    if output is None or Path(output).is_file():
        raise UsageError(f"{layout} is a file for each recording; give -o a folder")
    folder = OutputFolder(output, "detections", inputs=inputs, force=force)
    located = []
    for frames in tables:
        if frames is None:
            raise InputError(f"{layout} needs directions, and this model has none; use tsv")
        located.append(on_2019_grid(frames) if layout == "dcase2019" else _on_2020_grid(frames))
    if not located:
        raise InputError("there is no recording to write; check the input")
    table = FrameTable.concatenate(located)
    table = table.reindex(classes=_numbering(table.classes))
    files = _file_names(table.recordings)
    with folder.draft() as draft:
        for name, rows in table.by_recording().items():
            (draft / files[name]).write_bytes(_lines(rows, layout))


def write_dcase2019(
    tables: Iterable[FrameTable | None], output: str | Path | None, *, force: bool = False
) -> None:
    """Write frames of 20 ms on a grid of 10 degrees, as a submission to DCASE 2019."""
    write_frame_files(tables, output, layout="dcase2019", force=force)


def _on_2020_grid(table: FrameTable) -> FrameTable:
    """Frames of 100 ms. Of shorter frames, each class keeps the one at the new frame's centre."""
    table = to_frames(table, HOP_2020)
    return replace(table, azimuth=(table.azimuth.round() + 180) % 360 - 180)


def _numbering(classes: tuple[str, ...]) -> tuple[str, ...]:
    """The classes in the order of their numbers. A class that is a number keeps it."""
    if set(classes) <= set(CLASSES_2019):
        return CLASSES_2019
    if numbers := class_numbers(classes):
        return numbers
    log.info("classes are numbered from 0 in this order: %s", ",".join(classes))
    return classes


def _lines(table: FrameTable, layout: str) -> bytes:
    source = [] if layout == "dcase2019" else [np.zeros(len(table))]
    rows = np.column_stack([table.frame, table.label, *source, table.azimuth, table.elevation])
    ordered = rows[np.lexsort((table.label, table.frame))].round().astype(np.int64).tolist()
    return "".join(",".join(map(str, row)) + "\n" for row in ordered).encode()


def _file_names(recordings: Sequence[str]) -> dict[str, str]:
    owners: dict[str, str] = {}
    for name in recordings:
        if (other := owners.setdefault(f"{stem(name)}.csv", name)) != name:
            raise InputError(
                f"{other} and {name} would both be written to {stem(name)}.csv; "
                "rename one, or write them to separate folders"
            )
    return {name: file for file, name in owners.items()}
