"""Location-aware detection, as in DCASE 2022 to 2024: a hit needs the right class and place."""

from dataclasses import dataclass

import numpy as np

from sedtool.core.events import EventTable, FrameTable
from sedtool.core.frames import to_frames
from sedtool.io.annotations.frame_files import HOP_2020
from sedtool.metrics.direction_pairs import pair_directions
from sedtool.metrics.tally import (
    Count,
    Scores,
    Weights,
    aligned,
    defined_mean,
    per_class,
    plain,
    ratio,
)

WHOLE_NUMBERS = ("hits", "far", "false_alarms", "misses", "references")


@dataclass(frozen=True)
class LocatedTally:
    classes: tuple[str, ...]
    by_class: dict[str, Count]
    errors: dict[str, Count]  # Substitutions, deletions and insertions, which pool the classes.
    unlocated_angle: float  # The localization error of a class that is never paired.

    def scores(self, weights: Weights = None) -> Scores:
        """The scores. The macro ones, by which the challenge ranks, also stand at the top level."""
        counts = {
            name: count.by_label(weights, len(self.classes))
            for name, count in self.by_class.items()
        }
        totals = {name: values.sum(keepdims=True) for name, values in counts.items()}
        errors = {name: int(count.total(weights)) for name, count in self.errors.items()}
        error_rate = ratio(sum(errors.values()), totals["references"]).item()
        figures = self._figures(counts, error_rate)
        macro = {name: defined_mean(values) for name, values in figures.items()}
        whole = {name: counts[name].astype(np.int64) for name in WHOLE_NUMBERS}
        return {
            "error_rate": error_rate,
            **macro,
            "micro": {"error_rate": error_rate, **plain(self._figures(totals, error_rate))},
            "macro": {"error_rate": error_rate, **macro},
            "classes": per_class(self.classes, figures | whole),
            "counts": {name: int(values.sum()) for name, values in whole.items()} | errors,
        }

    def _figures(self, counts: dict[str, np.ndarray], error_rate: float) -> dict[str, np.ndarray]:
        located = counts["hits"] + counts["far"]
        wrong = (counts["false_alarms"] + counts["misses"]) / 2
        f_measure = ratio(counts["hits"], located + wrong, empty=0.0)
        angle = ratio(counts["angles"], located, empty=self.unlocated_angle)
        recall = ratio(located, located + counts["misses"], empty=0.0)
        figures = {
            "f_measure": f_measure,
            "localization_error": angle,
            "localization_recall": recall,
        }
        parts = [1 - f_measure, angle / 180]
        if "distances" in counts:
            figures["distance_error"] = ratio(counts["distances"], located)
            figures["relative_distance_error"] = ratio(counts["relative_distances"], located)
            parts.append(figures["relative_distance_error"])
        else:
            parts += [np.full(len(angle), error_rate), 1 - recall]
        return figures | {"seld_score": np.nanmean(parts, axis=0)}


def count_dcase2022(
    reference: EventTable | FrameTable, estimate: EventTable | FrameTable, *, max_angle: float = 20
) -> LocatedTally:
    """Count by the rules of 2022 and 2023, in blocks of ten frames of 100 ms."""
    by_class, errors, classes = _count(reference, estimate, 10, max_angle, distances=False)
    return LocatedTally(classes, by_class, errors, unlocated_angle=180.0)


def count_dcase2024(
    reference: EventTable | FrameTable,
    estimate: EventTable | FrameTable,
    *,
    max_angle: float = 20,
    distances: bool = True,
) -> LocatedTally:
    """Count by the rules of 2024, where a hit's relative distance error is at most 1."""
    by_class, errors, classes = _count(reference, estimate, 1, max_angle, distances=distances)
    return LocatedTally(classes, by_class, errors, unlocated_angle=np.nan)


def _count(
    reference: EventTable | FrameTable,
    estimate: EventTable | FrameTable,
    block: int,
    max_angle: float,
    *,
    distances: bool,
) -> tuple[dict[str, Count], dict[str, Count], tuple[str, ...]]:
    true, found = _evaluated(
        *aligned(to_frames(reference, HOP_2020), to_frames(estimate, HOP_2020)), block
    )
    classes = max(len(true.classes), 1)
    blocks = max(true.frame.max(initial=0), found.frame.max(initial=0)) // block + 1

    # A unit is one class in one block. Each side has as many instances as its fullest frame.
    def cells(table: FrameTable) -> np.ndarray:
        unit = (table.recording * blocks + table.frame // block) * classes + table.label
        return unit * block + table.frame % block

    true_cells, found_cells = cells(true), cells(found)
    units = np.union1d(true_cells // block, found_cells // block)
    references, estimates = (_fullest(side, units, block) for side in (true_cells, found_cells))

    # An instance is a position among a frame's reference rows, with its errors averaged.
    pairs = pair_directions(true, found, true_cells, found_cells)
    positions = references.max(initial=1)
    paired_unit = units.searchsorted(true_cells[pairs.reference] // block)
    instances, instance = np.unique(paired_unit * positions + pairs.position, return_inverse=True)
    deviations = {"angles": pairs.angle}
    if distances:
        # A side without rows has no column of distances, and no pairs either.
        actual = np.zeros(0) if true.distance is None else true.distance[pairs.reference]
        guessed = np.zeros(0) if found.distance is None else found.distance[pairs.estimate]
        deviations["distances"] = np.abs(guessed - actual)
        deviations["relative_distances"] = deviations["distances"] / (actual + np.finfo(float).eps)
    means = {
        name: np.bincount(instance, d) / np.bincount(instance) for name, d in deviations.items()
    }
    close = (means["angles"].round(9) <= max_angle) & (means.get("relative_distances", 0) <= 1)

    amounts = {
        name: np.bincount(instances // positions, values, len(units))
        for name, values in {"hits": close, "far": ~close, **means}.items()
    }
    # Where both sides are active but never in the same frame, each estimate counts as a miss.
    apart = (references > 0) & (estimates > 0) & (amounts["hits"] + amounts["far"] == 0)
    amounts["misses"] = np.where(apart, estimates, np.maximum(references - estimates, 0))
    amounts["false_alarms"] = np.where(apart, 0, np.maximum(estimates - references, 0))
    amounts["references"] = references

    place, label = np.divmod(units, classes)
    by_class = {name: Count(place // blocks, label, amount) for name, amount in amounts.items()}
    places, place = np.unique(place, return_inverse=True)
    misses = np.bincount(place, amounts["misses"])
    alarms = np.bincount(place, amounts["false_alarms"] + amounts["far"])
    swaps = np.minimum(misses, alarms)
    kinds = {"substitutions": swaps, "deletions": misses - swaps, "insertions": alarms - swaps}
    errors = {name: Count(places // blocks, amount=amount) for name, amount in kinds.items()}
    return by_class, errors, true.classes


def _evaluated(true: FrameTable, found: FrameTable, block: int) -> tuple[FrameTable, FrameTable]:
    """Both sides up to the block of each recording's last annotated frame, if it has one."""
    last = np.full(len(true.recordings), -1)
    np.maximum.at(last, true.recording, true.frame)

    def scored(table: FrameTable) -> FrameTable:
        end = last[table.recording]
        return table.rows((table.frame // block * block < end) | (end < 0))

    return scored(true), scored(found)


def _fullest(cells: np.ndarray, units: np.ndarray, block: int) -> np.ndarray:
    """The largest number of rows in any one frame of each unit."""
    distinct, rows = np.unique(cells, return_counts=True)
    most = np.zeros(len(units), dtype=np.int64)
    np.maximum.at(most, units.searchsorted(distinct // block), rows)
    return most
