"""From hits, references and estimates to F, precision, recall and the error rate."""

from dataclasses import dataclass

import numpy as np

from sedtool.metrics.tally import (
    SECONDS_PER_HOUR,
    Count,
    Scores,
    Weights,
    defined_mean,
    per_class,
    plain,
    ratio,
)


@dataclass(frozen=True, kw_only=True)
class HitTally:
    """Counts of segments or of events. Each optional count makes further scores possible."""

    classes: tuple[str, ...]
    hits: Count
    references: Count
    false_alarms: Count
    substitutions: Count | None = None
    segments: Count | None = None  # All of them, active or not, which gives the true negatives.
    seconds: Count | None = None
    # By class, how many of those segments and seconds the reference knows nothing about.
    unknown_segments: Count | None = None
    unknown_seconds: Count | None = None
    empty_precision: float = np.nan  # The precision of a class that is never detected.

    def scores(self, weights: Weights = None) -> Scores:
        counts = {
            name: getattr(self, name).by_label(weights, len(self.classes)).astype(np.int64)
            for name in ("hits", "references", "false_alarms")
        }
        counts["misses"] = counts["references"] - counts["hits"]
        counts["estimates"] = counts["hits"] + counts["false_alarms"]
        if self.segments:
            active = counts["references"] + counts["false_alarms"]
            segments = self._known(self.segments, self.unknown_segments, weights)
            counts["true_negatives"] = segments.astype(np.int64) - active
        hours = np.full(len(self.classes), np.nan)
        if self.seconds:
            hours = self._known(self.seconds, self.unknown_seconds, weights) / SECONDS_PER_HOUR
        totals = {name: values.sum() for name, values in counts.items()}

        substituted = int(self.substitutions.total(weights)) if self.substitutions else 0
        micro = self._rates(totals, defined_mean(hours), substitutions=substituted)
        if self.substitutions:
            micro["substitution_rate"] = ratio(substituted, totals["references"])
            totals["substitutions"] = substituted
            totals["deletions"] = totals["misses"] - substituted
            totals["insertions"] = totals["false_alarms"] - substituted

        scores = self._rates(counts, hours, substitutions=0)
        return {
            "micro": plain(micro),
            "macro": {name: defined_mean(values) for name, values in scores.items()},
            "classes": per_class(self.classes, scores | counts),
            "counts": plain(totals),
        }

    def _known(self, whole: Count, unknown: Count | None, weights: Weights) -> np.ndarray:
        """For each class, the whole amount without what is unknown."""
        amounts = np.full(len(self.classes), whole.total(weights))
        return amounts - unknown.by_label(weights, len(self.classes)) if unknown else amounts

    def _rates(
        self, counts: dict, hours: float | np.ndarray, *, substitutions: int
    ) -> dict[str, np.ndarray]:
        hits, references, estimates = counts["hits"], counts["references"], counts["estimates"]
        misses, false_alarms = counts["misses"], counts["false_alarms"]
        scores = {
            "f_measure": np.where(references > 0, ratio(2 * hits, references + estimates), np.nan),
            "precision": ratio(hits, estimates, empty=self.empty_precision),
            "recall": ratio(hits, references),
            "error_rate": ratio(misses + false_alarms - substitutions, references),
            "deletion_rate": ratio(misses - substitutions, references),
            "insertion_rate": ratio(false_alarms - substitutions, references),
            "false_alarms_per_hour": ratio(false_alarms, hours),
        }
        if (negatives := counts.get("true_negatives")) is not None:
            # As in sed_eval, these four are 0 where there is nothing to divide by.
            sensitivity = ratio(hits, references, empty=0.0)
            specificity = ratio(negatives, negatives + false_alarms, empty=0.0)
            everything = references + false_alarms + negatives
            scores["accuracy"] = ratio(hits + negatives, everything, empty=0.0)
            scores["sensitivity"], scores["specificity"] = sensitivity, specificity
            scores["balanced_accuracy"] = (sensitivity + specificity) / 2
        return scores
