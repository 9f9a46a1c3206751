"""Which frames are active: fixed and adaptive thresholds, and the median filter."""

import numpy as np

from sedtool.core.settings import DetectionSettings


def active_frames(activity: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Mark the cells of (frames, ..., classes) that pass their `frame_thresholds`."""
    if thresholds.ndim > 1:
        return activity >= thresholds
    # In the probabilities' own precision, so that a stored 0.3 is not above a threshold of 0.3.
    return activity > thresholds.astype(activity.dtype)


def frame_thresholds(
    guide: np.ndarray | None, settings: DetectionSettings, classes: tuple[str, ...]
) -> np.ndarray:
    """A threshold for each class or, where they adapt to a `guide`, for each frame and class.

    A probability has to exceed a fixed threshold, and to reach an adaptive one.
    """
    fixed, method = settings.by_class("threshold", classes), settings.by_class("adaptive", classes)
    if guide is None or (method == "off").all():
        return fixed
    priors = settings.by_class("priors", classes) if "prior" in method else None
    adapted = adaptive_thresholds(guide, priors)
    if "off" not in method:
        return adapted
    return np.where(method == "off", np.nextafter(fixed.astype(guide.dtype), np.inf), adapted)


def adaptive_thresholds(guide: np.ndarray, priors: np.ndarray | None = None) -> np.ndarray:
    """Equation 1 of Chytas and Potamianos (2019) or, given each class's prior, equation 2."""
    if priors is None:
        return 1 - guide
    spread = np.ptp(priors)
    rank = (priors - priors.min()) / spread if spread else 0.5
    return (1 - guide) * (0.6 + 0.3 * rank)


def lowered_min_score(
    settings: DetectionSettings, thresholds: np.ndarray, classes: tuple[str, ...]
) -> np.ndarray:
    """The `min_score` that goes with other thresholds than those of `settings`.

    It falls in proportion with a lower threshold, which it would otherwise overrule, and stays as
    it is with a higher one. So raising a threshold never adds active time.
    """
    usual = settings.by_class("threshold", classes)
    share = np.divide(thresholds, usual, out=np.ones(thresholds.shape), where=thresholds < usual)
    return share * settings.by_class("min_score", classes)


def median_filter(active: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The majority of each cell and `reach[column]` frames on either side. The ends repeat."""
    filtered = active
    for frames in np.unique(reach[reach > 0]).tolist():
        padded = np.pad(active, [(frames, frames), (0, 0)], mode="edge")
        majority = _window_sums(padded, 2 * frames + 1) > frames
        columns = reach == frames
        filtered = majority if columns.all() else np.where(columns, majority, filtered)
    return filtered


def _window_sums(active: np.ndarray, width: int) -> np.ndarray:
    """The sum of every `width` consecutive rows. Doubling is many times as quick as `cumsum`."""
    sums, rows = active.astype(np.min_scalar_type(width)), len(active) - width + 1
    total = np.zeros_like(sums[:rows])
    for size in (1 << bit for bit in range(width.bit_length())):
        if width & size:
            total += sums[width % size :][:rows]
        sums = sums[:-size] + sums[size:]
    return total
