"""Counts that add up over recordings, so that a fold or a resample needs no second count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from sedtool.core.events import EventTable, FrameTable

SECONDS_PER_HOUR = 3600

# Scores by name, nested as `evaluate --json` prints them.
Scores = dict[str, Any]
# How often each recording counts: 0 or 1 for a fold, any number for a resample. None is once each.
Weights = np.ndarray | None

ReferenceTable = TypeVar("ReferenceTable", bound=EventTable | FrameTable)
EstimateTable = TypeVar("EstimateTable", bound=EventTable | FrameTable)


class Tally(Protocol):
    """What a metric has counted."""

    def scores(self, weights: Weights = None) -> Scores: ...


@dataclass(frozen=True)
class Count:
    """Amounts, each of which belongs to a recording and perhaps to a label, such as a class."""

    recording: np.ndarray
    label: np.ndarray | None = None
    amount: np.ndarray | None = None  # One each if absent.

    @classmethod
    def each(cls, amounts: np.ndarray) -> "Count":
        """One amount for each recording."""
        return cls(np.arange(len(amounts)), amount=amounts)

    @classmethod
    def rows(
        cls, table: EventTable | FrameTable, which: np.ndarray | slice = slice(None)
    ) -> "Count":
        """One for each row that `which` picks, by class."""
        return cls(table.recording[which], table.label[which])

    def weighted(self, weights: Weights) -> np.ndarray:
        amount = np.ones(len(self.recording)) if self.amount is None else self.amount
        return amount if weights is None else amount * weights[self.recording]

    def total(self, weights: Weights) -> float:
        return float(self.weighted(weights).sum())

    def by_label(self, weights: Weights, labels: int) -> np.ndarray:
        assert self.label is not None
        return np.bincount(self.label, self.weighted(weights), minlength=labels)


def aligned(
    reference: ReferenceTable, estimate: EstimateTable
) -> tuple[ReferenceTable, EstimateTable]:
    """Both tables over the reference's recordings, and over the classes of either."""
    if (reference.recordings, reference.classes) == (estimate.recordings, estimate.classes):
        return reference, estimate
    if unknown := set(estimate.recordings) - set(reference.recordings):
        raise ValueError(f"the reference has no recording {min(unknown)!r}")
    classes = tuple(dict.fromkeys(reference.classes + estimate.classes))
    return (
        reference.reindex(classes=classes),  # type: ignore[return-value]
        estimate.reindex(recordings=reference.recordings, classes=classes),
    )


def ratio(part: ArrayLike, whole: ArrayLike, *, empty: float = np.nan) -> np.ndarray:
    """`part / whole`, or `empty` where the whole is zero."""
    part, whole = np.broadcast_arrays(part, whole)
    return np.divide(part, whole, out=np.full(part.shape, float(empty)), where=whole != 0)


def defined_mean(values: np.ndarray) -> float:
    """The mean of the values that are not NaN."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else np.nan


def plain(scores: Mapping[str, ArrayLike]) -> Scores:
    """The scores as Python's own numbers, in place of NumPy's."""
    return {name: np.asarray(value).item() for name, value in scores.items()}


def per_class(classes: Sequence[str], scores: Mapping[str, np.ndarray]) -> Scores:
    """Each class's scores by name, from an array of (classes,) for each name."""
    rows = zip(*(values.tolist() for values in scores.values()), strict=True)
    return {
        name: dict(zip(scores, row, strict=True)) for name, row in zip(classes, rows, strict=True)
    }
