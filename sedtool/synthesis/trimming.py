"""Where in a clip the sound is, so that a label covers neither more nor less."""

from dataclasses import dataclass, replace

import numpy as np

CELL_SECONDS = 0.005
FADE_SECONDS = 0.002
NEVER_QUIET_SECONDS = 1.5  # A shorter clip may well be cut tightly around its event.


@dataclass(frozen=True)
class TrimmedSound:
    """Mono samples that are zero outside `spans`, which are (events, 2) sample positions."""

    samples: np.ndarray
    spans: np.ndarray
    never_quiet: bool = False  # Its clip is about as loud at both ends as it is typically.

    def excerpt(self, start: int, length: int) -> "TrimmedSound":
        spans = np.clip(self.spans - start, 0, length)
        samples = self.samples[start : start + length]
        return replace(self, samples=samples, spans=spans[spans[:, 1] > spans[:, 0]])


def trim(samples: np.ndarray, rate: int, *, depth: float, max_gap: float) -> TrimmedSound | None:
    """What is within `depth` dB of the clip's loudest 5 ms, with pauses up to `max_gap` seconds.

    A longer pause separates two events and is muted. A silent clip gives None.
    """
    cell = round(CELL_SECONDS * rate)
    # The median is the clip's DC offset even where the sound itself is lopsided.
    samples = samples - np.median(samples[:: max(1, len(samples) // 1000) | 1])
    power = np.add.reduceat(samples * samples, np.arange(0, len(samples), cell))
    loud = np.flatnonzero(power > power.max() * 10 ** (-depth / 10))
    if not len(loud):
        return None
    pauses = np.flatnonzero((np.diff(loud) - 1) * cell > max_gap * rate)
    firsts, lasts = loud[np.r_[0, pauses + 1]], loud[np.r_[pauses, -1]]
    spans = np.minimum(np.stack([firsts, lasts + 1], axis=1) * cell, len(samples))

    kept = np.zeros(spans[-1, 1] - spans[0, 0], dtype=np.float32)
    for (start, stop), target in zip(spans, spans[:, 0] - spans[0, 0], strict=True):
        event = kept[target : target + stop - start]
        event[:] = samples[start:stop]
        # Without a fade, every cut would be a click that gives the boundary away.
        fade = np.linspace(0, 1, min(round(FADE_SECONDS * rate), len(event) // 8) + 2)[1:-1]
        event[: len(fade)] *= fade
        event[len(event) - len(fade) :] *= fade[::-1]
    whole = len(samples) >= NEVER_QUIET_SECONDS * rate and np.diff(spans).sum() > 0.95 * len(
        samples
    )
    return TrimmedSound(kept, spans - spans[0, 0], bool(whole and _has_loud_ends(power)))


def _has_loud_ends(power: np.ndarray) -> bool:
    """Whether the first and the last 50 ms reach half the median power, in a sound that varies."""
    ends, typical = min(power[:10].mean(), power[-11:-1].mean()), np.median(power)
    return bool(2 * ends > typical and power.max() > 2 * typical)
