"""The report's figures and tables, as text. The scores are those of `evaluate`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.wording import counted
from sedtool.metrics.tally import SECONDS_PER_HOUR, Scores
from sedtool.reporting import style
from sedtool.reporting.results import Results
from sedtool.reporting.silent_classes import MANY_CLASSES

MAX_ROWS = 1000
MAX_CONFUSED = 24


class Headline(NamedTuple):
    name: str
    value: str
    detail: str = ""


class PageRow(NamedTuple):
    name: str
    cells: Sequence[str]
    bar: float | None = None  # per cent, drawn beside the last cell
    link: str | None = None


@dataclass(frozen=True)
class PageTable:
    caption: str
    headings: Sequence[str]
    rows: Sequence[PageRow]


def number(value: float, decimals: int = 0) -> str:
    return "-" if np.isnan(value) else f"{value:,.{decimals}f}"


def span(seconds: float) -> str:
    unit, size = ("h", 3600) if seconds >= 5400 else ("min", 60) if seconds >= 90 else ("s", 1)
    return f"{seconds / size:,.1f} {unit}"


def headlines(results: Results, scores: Mapping[str, Scores]) -> list[Headline]:
    detected = results.detected
    if not scores:
        active = f"of {counted(len(detected.classes), 'class')}"
        holding = f"of {counted(len(results.recordings), 'recording')}"
        return [
            Headline("Detections", number(len(detected)), _hourly(results, len(detected))),
            Headline("Classes detected", number(len(detected.used_classes())), active),
            Headline("With detections", number(len(detected.used_recordings())), holding),
        ]
    segment, event = scores["segment"]["micro"], scores["event"]["micro"]
    alarms, misses = results.false.sum(), len(results.misses)
    both = f"P {number(segment['precision'], 2)}, R {number(segment['recall'], 2)}"
    found = [
        Headline("Segment F-score", number(segment["f_measure"], 3), both),
        Headline("Error rate", number(segment["error_rate"], 3), "in 1 s segments"),
        Headline("Event F-score", number(event["f_measure"], 3), "200 ms collar"),
        Headline("False alarms", number(alarms), f"of {counted(len(detected), 'detection')}"),
        Headline("Missed", number(misses), f"of {counted(len(results.reference), 'event')}"),
    ]
    if seld := scores.get("seld"):
        detail = f"SELD score {number(seld['seld_score'], 3)}"
        found.append(Headline("Direction error", number(seld["doa_error"], 1) + "°", detail))
    return found


def _hourly(results: Results, count: int) -> str:
    hours = results.lengths.sum() / SECONDS_PER_HOUR
    return "" if np.isnan(hours) else f"{count / hours:,.1f} an hour"


def class_table(results: Results, scores: Mapping[str, Scores]) -> PageTable:
    detected, classes = results.detected, results.detected.classes
    columns = _counts(results, "label", len(classes))
    if scores:
        caption = "Precision and recall count 1 s segments, as the segment F-score does."
        for title, metric, figure in (
            ("Precision", "segment", "precision"),
            ("Recall", "segment", "recall"),
            ("Event F", "event", "f_measure"),
            ("Segment F", "segment", "f_measure"),
        ):
            columns[title] = np.array([scores[metric]["classes"][c][figure] for c in classes])
        bars, order = np.nan_to_num(columns["Segment F"]), np.arange(len(classes))
    else:
        caption = "What was detected, with the most frequent class first."
        pairs = np.unique(detected.groups)
        lengths = detected.offset - detected.onset
        columns = {
            "Recordings": np.bincount(pairs % max(len(classes), 1), minlength=len(classes)),
            "Seconds": np.bincount(detected.label, lengths, len(classes)).astype(float),
        } | columns
        bars = columns["Detections"] / columns["Detections"].max(initial=1)
        order = np.argsort(-bars, kind="stable")
        if len(classes) > MANY_CLASSES:
            caption += " Classes without detections are left out."
            order = order[bars[order] > 0]
    decimals = 3 if scores else 1
    rows = [
        PageRow(classes[i], _cells(columns, i, decimals), round(100 * bars[i]))
        for i in order.tolist()
    ]
    return PageTable(caption, ["Class", *columns], rows)


def recording_table(results: Results, links: Mapping[str, str]) -> PageTable:
    names = results.recordings
    columns = _counts(results, "recording", len(names))
    what = "errors" if results.annotated else "detections"
    weight = columns.get("False alarms", columns["Detections"]) + columns.get("Missed", 0)
    rows = []
    for i in np.argsort(-weight, kind="stable")[:MAX_ROWS].tolist():
        length = "-" if np.isnan(results.lengths[i]) else style.clock(results.lengths[i])
        rows.append(PageRow(names[i], [length, *_cells(columns, i, 0)], link=links.get(names[i])))
    caption = f"Every recording, by its number of {what}"
    if len(names) > MAX_ROWS:
        caption = f"The {MAX_ROWS:,} of {len(names):,} recordings with the most {what}"
    return PageTable(caption, ["Recording", "Length", *columns], rows)


def _counts(results: Results, by: str, length: int) -> dict[str, np.ndarray]:
    sides: dict[str, EventTable] = {"Detections": results.detected}
    if results.annotated:
        wrong = {"False alarms": results.detected.rows(results.false), "Missed": results.misses}
        sides = {"References": results.reference} | sides | wrong
    return {
        title: np.bincount(getattr(side, by), minlength=length) for title, side in sides.items()
    }


def _cells(columns: Mapping[str, np.ndarray], row: int, decimals: int) -> list[str]:
    return [number(c[row], decimals if c.dtype.kind == "f" else 0) for c in columns.values()]


def confusions(results: Results) -> dict[str, Any]:
    """The confusion matrix of the most confused classes. A cell is (count, kind, colour depth)."""
    counts, classes = results.mistakes.confusions, results.reference.classes
    involved = counts.sum(axis=0) + counts.sum(axis=1)
    swaps = counts[:-1, :-1] * (1 - np.eye(len(classes), dtype=int))
    order = np.lexsort((-involved[:-1], -swaps.sum(axis=0) - swaps.sum(axis=1)))
    order = order[involved[order] > 0]
    shown = [*sorted(order[:MAX_CONFUSED].tolist()), len(classes)]
    depth = 75 * np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    depth[-1] = 75 * np.sqrt(counts[-1] / np.maximum(counts.sum(axis=0), 1))

    def kind(row: int, column: int) -> str:
        return "detected" if row == column else "missed" if column == len(classes) else "false"

    cut = f"Of {len(order)} classes, these are the {MAX_CONFUSED} most confused."
    return {
        "names": [*(classes[i] for i in shown[:-1]), "(nothing)"],
        "cells": [[(counts[r, c], kind(r, c), round(depth[r, c])) for c in shown] for r in shown],
        "caption": cut if len(order) > MAX_CONFUSED else "",
    }
