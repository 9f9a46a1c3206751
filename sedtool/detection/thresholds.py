"""Which frames are active: fixed and adaptive thresholds, and the median filter."""

import numpy as np

from sedtool.core.settings import DetectionSettings


def active_frames(
    activity: np.ndarray,
    long: np.ndarray | None,
    settings: DetectionSettings,
    classes: tuple[str, ...],
) -> np.ndarray:
    """Mark cells of (frames, classes) above the threshold, or at or above an adaptive one."""
    thresholds = frame_thresholds(long, settings, classes)
    if thresholds.ndim == 2:
        return activity >= thresholds
    # In the probabilities' own precision, so that a stored 0.3 is not above a threshold of 0.3.
    return activity > thresholds.astype(activity.dtype)


def frame_thresholds(
    long: np.ndarray | None, settings: DetectionSettings, classes: tuple[str, ...]
) -> np.ndarray:
    """One for each class or, where they adapt to a long model, (frames, classes)."""
    if long is None or settings.adaptive == "off":
        return settings.by_class("threshold", classes)
    priors = np.array([settings.priors.get(label, 0.0) for label in classes])
    return adaptive_thresholds(long, priors if settings.adaptive == "prior" else None)


def adaptive_thresholds(long: np.ndarray, priors: np.ndarray | None = None) -> np.ndarray:
    """Equation 1 of Chytas and Potamianos (2019) or, given each class's prior, equation 2."""
    if priors is None:
        return 1 - long
    spread = np.ptp(priors)
    rank = (priors - priors.min()) / spread if spread else 0.5
    return (1 - long) * (0.6 + 0.3 * rank)


def median_filter(active: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Each cell's majority over its class's `reach` frames on either side; the ends repeat."""
    filtered = active
    for own in np.unique(reach[reach > 0]).tolist():
        padded = np.pad(active, [(own, own), (0, 0)], mode="edge")
        majority = _window_sums(padded, 2 * own + 1) > own
        filtered = majority if (reach == own).all() else np.where(reach == own, majority, filtered)
    return filtered


def _window_sums(active: np.ndarray, width: int) -> np.ndarray:
    """From sums of 1, 2, 4 and more rows, which is many times as quick as `cumsum` down rows."""
    sums, rows = active.astype(np.min_scalar_type(width)), len(active) - width + 1
    total = np.zeros_like(sums[:rows])
    for size in (1 << bit for bit in range(width.bit_length())):
        if width & size:
            total += sums[width % size :][:rows]
        sums = sums[:-size] + sums[size:]
    return total
