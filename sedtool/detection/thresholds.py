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
    widest = int(reach.max())
    if widest == 0:
        return active
    padded = np.pad(active, [(widest + 1, widest), (0, 0)], mode="edge")
    counts, filtered = padded.cumsum(axis=0, dtype=np.int32), np.zeros_like(active)
    for own in np.unique(reach).tolist():
        upper, lower = (counts[first:][: len(active)] for first in (widest + own + 1, widest - own))
        filtered |= (upper - lower > own) & (reach == own)
    return filtered
