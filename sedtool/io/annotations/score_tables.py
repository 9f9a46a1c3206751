"""Score tables: frame probabilities as sed_scores_eval keeps them, in a file for each recording.

A table has the columns `onset` and `offset`, and then one for each class.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
from xxhash import xxh3_128_hexdigest

from sedtool.core.errors import InputError
from sedtool.core.grid import TimeGrid
from sedtool.core.recording import Recording
from sedtool.core.system_output import Prediction, SystemOutput
from sedtool.core.track import Sliceable, Track
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.number_grids import read_grid
from sedtool.io.annotations.numbers import is_number
from sedtool.io.names import fold_case, stem
from sedtool.io.spill import SpillFile
from sedtool.io.writer.outputs import OutputFolder, open_text

_ROWS_PER_WRITE = 2**12
_TABLES_AT_A_TIME = 4096
_EVENT_COLUMNS = {"event_label", "label", "class", "filename", "score"}
_ROUNDING = 1e-5  # Seconds by which a row may miss the end of the one before it.


def is_score_table(document: Document) -> bool:
    header, row = (line.split("\t") for line in [*document.head, ""][:2])
    named = header[:2] == ["onset", "offset"] and not _EVENT_COLUMNS.intersection(header)
    return named and len(header) > 2 and all(map(is_number, row))


def read_score_tables(
    documents: Sequence[Document], *, source: str, mapper: Callable = map
) -> SystemOutput:
    """Each table as a recording's prediction, with the classes in the first table's order."""
    from sedtool.core.settings import DetectionSettings  # Event tables start sooner without it.

    classes = _header(documents[0])[2:]
    names, settings, predictions = tuple(classes), DetectionSettings(), {}
    grid, spill = None, SpillFile()
    distinct_edges: dict[str, np.ndarray] = {}
    for first in range(0, len(documents), _TABLES_AT_A_TIME):
        batch = documents[first : first + _TABLES_AT_A_TIME]
        tables = mapper(partial(_read, classes), batch)
        for document, (values, edges) in zip(batch, tables, strict=True):
            # Frames may differ in length. The usual one turns the filters' seconds into frames.
            grid = grid or TimeGrid(Fraction(np.median(np.diff(edges))).limit_denominator(10**6))
            edges = distinct_edges.setdefault(xxh3_128_hexdigest(edges.data), edges)
            track = Track(_Doubles(spill.keep(values)), grid, names, listed_edges=edges)
            name = document.recording
            predictions[name] = Prediction(Recording(name, ""), {"activity": track}, settings)
    return SystemOutput(
        source=source, recordings=tuple(predictions), classes=names, predictions=predictions
    )


def write_score_tables(names: Sequence[str], tracks: Iterable[Track], folder: OutputFolder) -> None:
    """Write `NAME.tsv` for each recording, with the fewest digits that keep each probability."""
    files, owners = [f"{stem(name)}.tsv" for name in names], dict[str, str]()
    for name, file in zip(names, files, strict=True):
        if (other := owners.setdefault(fold_case(file), name)) != name:
            raise InputError(
                f"{other} and {name} would both be written to {file}; "
                "rename one, or write them to separate folders"
            )
    with folder.draft() as draft:
        for file, track in zip(files, tracks, strict=True):
            edges = track.edges
            with open_text(draft / file) as stream:
                columns = (" ".join(name.splitlines()).replace("\t", " ") for name in track.classes)
                print("onset", "offset", *columns, sep="\t", file=stream)
                for first in range(0, len(track), _ROWS_PER_WRITE):
                    values = track[first : first + _ROWS_PER_WRITE].clip(min=0).astype(str)
                    times = edges[first : first + len(values) + 1].astype(str)
                    rows = np.column_stack([times[:-1], times[1:], values]).tolist()
                    stream.writelines("\t".join(row) + "\n" for row in rows)


@dataclass(frozen=True, slots=True)
class _Doubles:
    """Values held as float32 where that loses nothing, and given out in the text's precision."""

    values: Sliceable

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self.values[rows].astype(np.float64, copy=False)


def _header(document: Document) -> list[str]:
    return document.text.partition("\n")[0].split("\t")


def _read(classes: list[str], document: Document) -> tuple[np.ndarray, np.ndarray]:
    """One table's values as (frames, classes), and the frames + 1 edges between its rows."""
    document = document.uncached()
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
    return narrow if np.array_equal(narrow, values) else values, edges
