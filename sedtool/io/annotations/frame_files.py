"""DCASE frame files: one file a recording, one row for each active source in each frame."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from sedtool.core.directions import to_angles
from sedtool.core.errors import InputError, UsageError, choose
from sedtool.core.events import FrameTable
from sedtool.core.frames import to_frames
from sedtool.execution.processes import map_many
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.number_grids import read_grid
from sedtool.io.atomic import replacing
from sedtool.io.names import stem

log = logging.getLogger(__name__)

HOP_2019, HOP_2020 = Fraction(1, 50), Fraction(1, 10)
LAYOUTS = {"dcase2019": HOP_2019, "dcase2022": HOP_2020, "dcase2024": HOP_2020}
CLASSES_2019 = (
    *("knock", "drawer", "clearthroat", "phone", "keysDrop", "speech"),
    *("keyboard", "pageturn", "cough", "doorslam", "laughter"),
)
LAST_FRAME, LAST_CLASS = 10**9, 9999

_ROW = re.compile(r"\s*-?\d+(\.0)?\s*,\s*-?\d+(\.0)?\s*(,[-+.\deE ]+){2,5}")


def is_frame_file(document: Document) -> bool:
    return bool(_ROW.fullmatch(next(filter(str.strip, document.head), "")))


def read_frames(
    documents: Sequence[Document],
    *,
    layout: str | None = None,
    hop: Fraction = HOP_2020,
    reference: bool = False,
) -> FrameTable:
    """The rows in their order, with each class named by its number.

    `layout` settles what the content leaves open: the hop of rows with four fields, which is
    `hop` otherwise, and whether six fields end in x, y, z (dcase2022) or in a distance (dcase2024).
    """
    files = list(zip(documents, map_many(_checked, documents), strict=True))
    filled = [(document, rows) for document, rows in files if len(rows)]
    first, width = (filled[0][0], filled[0][1].shape[1]) if filled else (files[0][0], 4)
    for document in (document for document, rows in filled if rows.shape[1] != width):
        raise InputError(f"{document}: has other columns than {first}; give files of one layout")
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


def _checked(document: Document) -> np.ndarray:
    rows = read_grid(replace(document), ",")
    if not len(rows):
        return rows
    if not 4 <= rows.shape[1] <= 7:
        raise InputError(f"{document}: has {rows.shape[1]} columns; a frame file has 4 to 7")
    indices = rows[:, :2]
    wrong = (indices < 0) | (indices != indices.round()) | (indices > [LAST_FRAME, LAST_CLASS])
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(
            f"{document}:{row + 1}: {indices[row, column]:g} is not a {('frame', 'class')[column]}"
            f" number; give a whole number from 0 to {(LAST_FRAME, LAST_CLASS)[column]}"
        )
    return rows


def _is_cartesian(
    place: np.ndarray, layout: str | None, reference: bool, document: Document
) -> bool:
    """No distance is negative, and no system puts all sources within a degree of ahead."""
    if layout and not reference:  # In 2023, references had distances and estimates did not.
        return layout == "dcase2022"
    if place[2].min() < 0 or np.abs(place).max() <= 1.001:
        return True
    if np.abs(place[:2]).max() > 10 or place[2].min() > 10:
        return False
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
    return replace(table, azimuth=(azimuth + 180) % 360 - 180, elevation=elevation.clip(-40, 40))


def write_dcase2019(
    tables: Iterable[FrameTable | None], output: str | Path | None, *, force: bool = False
) -> None:
    """A file for each recording, empty if it has no events, as the official scorer reads them."""
    folder = Path(output or "")
    if output is None or folder.is_file():
        raise UsageError("dcase2019 is a file for each recording; give -o a folder")
    located = []
    for frames in tables:
        if frames is None:
            raise InputError("dcase2019 needs directions, and this model has none; use tsv")
        located.append(on_2019_grid(frames))
    if not located:
        raise InputError("there is no recording to write; check the input")
    table = FrameTable.concatenate(located)
    targets = _targets(table.recordings, folder)
    if set(table.classes) <= set(CLASSES_2019):
        table = table.reindex(classes=CLASSES_2019)
    else:
        log.info("classes are numbered from 0 in this order: %s", ",".join(table.classes))
    contents = {targets[name]: _lines(own) for name, own in table.by_recording().items()}
    # References have the same names as estimates, and must survive a slip of the hand.
    for target, content in contents.items():
        if not force and target.is_file() and target.read_bytes() != content:
            raise UsageError(
                f"{target}: exists; give -o another folder, or replace it with --force"
            )
    for target, content in contents.items():
        with replacing(target) as draft:
            draft.write_bytes(content)


def _lines(table: FrameTable) -> bytes:
    rows = np.column_stack([table.frame, table.label, table.azimuth, table.elevation])
    ordered = rows[np.lexsort((table.label, table.frame))].astype(np.int64).tolist()
    return "".join(",".join(map(str, row)) + "\n" for row in ordered).encode()


def _targets(recordings: Sequence[str], folder: Path) -> Mapping[str, Path]:
    owners: dict[Path, str] = {}
    for name in recordings:
        if (other := owners.setdefault(folder / f"{stem(name)}.csv", name)) != name:
            raise InputError(
                f"{other} and {name} would both be written to {stem(name)}.csv; "
                "rename one, or write them to separate folders"
            )
    return {name: path for path, name in owners.items()}
