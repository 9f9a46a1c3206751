"""JAMS files, including those that Scaper writes."""

import json
import re
from typing import Any

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.numbers import is_number
from sedtool.io.names import suffix


def recognise(document: Document) -> bool:
    start = r'\s*\{\s*"(annotations|file_metadata|sandbox)"'
    return suffix(document.path) == ".jams" or bool(re.match(start, document.text))


def read(document: Document) -> EventTable:
    try:
        return _events(document, json.loads(document.text)["annotations"])
    except json.JSONDecodeError as error:
        raise InputError(
            f"{document}:{error.lineno}: is not JSON ({error.msg}); repair it"
        ) from None
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        fact = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{document}: is not JAMS ({fact}); each observation needs a time, duration and value"
        ) from None


def _events(document: Document, annotations: list[dict[str, Any]]) -> EventTable:
    data = _chosen(document, annotations)["data"]
    if isinstance(data, dict):  # Dense namespaces hold parallel arrays.
        data = [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    observations = {
        number: each
        for number, each in enumerate(data, start=1)
        if not (isinstance(each["value"], dict) and each["value"].get("role") == "background")
    }
    numbers, rows = list(observations), observations.values()
    onset = np.array([row["time"] for row in rows], dtype=np.float64)
    duration = np.array([row["duration"] for row in rows], dtype=np.float64)
    scores = [row.get("confidence") for row in rows]
    scored = scores and all(is_number(str(score)) for score in scores)
    return document.events(
        onset,
        np.round(onset + duration, 9),
        [_label(row["value"]) for row in rows],
        place=lambda row: f"{document}, observation {numbers[row]}",
        points=True,
        optional={"score": np.array(scores, dtype=np.float64)} if scored else {},
    )


def _label(value: Any) -> str:
    value = value["label"] if isinstance(value, dict) else value
    return "" if value is None else str(value)


def _chosen(document: Document, annotations: list[dict[str, Any]]) -> dict[str, Any]:
    """The one annotation to read. Several are by different people or of different kinds."""
    if not annotations:
        raise InputError(f"{document}: holds no annotation; remove it, or add an empty one")
    names = []
    for number, annotation in enumerate(annotations, start=1):
        annotator = (annotation.get("annotation_metadata") or {}).get("annotator") or {}
        aliases = (number, annotation.get("namespace"), annotator.get("name"))
        names.append([str(name) for name in aliases if name])
    wanted = set(document.options.tiers)
    found = [
        a
        for a, aliases in zip(annotations, names, strict=True)
        if not wanted or wanted & {*aliases}
    ]
    if len(found) != 1:
        listed = "; ".join(" ".join(aliases) for aliases in names)
        raise InputError(f"{document}: choose one annotation with --tier NUMBER; it holds {listed}")
    return found[0]
