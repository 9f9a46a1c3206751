"""The stretch of time and the frequency band in which a class's candidates are shown."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import Event, EventTable
from sedtool.io.audio.stream import AudioInfo
from sedtool.reporting.results import Results
from sedtool.reporting.spectrogram import peak_spectra, to_decibels

Band = tuple[float, float]  # Hz

EXAMPLES = 8
CONTEXT_EVENTS = 6  # on either side, in typical lengths of the class
CONTEXT_SECONDS = (0.2, 2.5)
LONGEST_SECONDS, MAX_SAMPLES = 120, 2**23  # of a picture, and so of its sound
FREQUENCIES = np.arange(0, 400_000, 100.0)
NOISE_CONTRAST_DB = 5  # Steady noise exceeds its own 30th percentile by up to this much.
MIN_CONTRAST_DB = 2
AUDIBLE_RANGE_DB = 40
MARGIN = 1.6  # a ratio of frequencies, since other calls may be higher or lower than the examples
NARROWEST_HZ = 1000


@dataclass(frozen=True)
class Framing:
    """It is the same for a whole class, so that a call has the same shape in every picture."""

    context: float  # seconds on either side
    band: Band | None  # None where nothing stands out from the background

    def span(self, onset: float, offset: float, zoom: int, audio: AudioInfo) -> tuple[float, float]:
        """The stretch to show of a recording. Each step of `zoom` halves the context."""
        duration, longest = float(audio.duration), min(LONGEST_SECONDS, MAX_SAMPLES / audio.rate)
        length = min(offset - onset, 0.8 * longest)
        context = min(max(self.context, length / 4) / 2.0**zoom, (longest - length) / 2)
        # Near the recording's ends the stretch moves, and keeps its length.
        start = max(min(onset - context, duration - length - 2 * context), 0)
        return start, min(start + length + 2 * context, duration)


def class_framing(events: EventTable, results: Results) -> Framing:
    """The framing for one class's detections, by their frequency bounds or else by their sound."""
    typical = np.median(events.offset - events.onset)
    context = float(np.clip(CONTEXT_EVENTS * typical, *CONTEXT_SECONDS))
    band = _stated_band(events) or _heard_band(events, results, context)
    if band is None:
        return Framing(context, None)
    low, high = band[0] / MARGIN, max(band[1] * MARGIN, NARROWEST_HZ)
    return Framing(context, (low if low > high / 20 else 0, high))


def _stated_band(events: EventTable) -> Band | None:
    """The band that holds most of the events' own frequency bounds, if they have any."""
    if events.low_hz is None or events.high_hz is None:
        return None
    if not (known := events.low_hz < events.high_hz).any():
        return None
    low, high = np.percentile(events.low_hz[known], 5), np.percentile(events.high_hz[known], 95)
    return float(low), float(high)


def _heard_band(events: EventTable, results: Results, context: float) -> Band | None:
    """The band in which the best detections, taken together, stand out from their background."""
    best = slice(EXAMPLES) if events.score is None else np.argsort(-events.score)[:EXAMPLES]
    contrasts = []
    for name, event in events.rows(best):
        with suppress(InputError):  # The candidate's own picture reports it.
            contrasts.append(_contrast(results.audio(name), event, context))
    if not contrasts:
        return None
    mean = np.mean(contrasts, axis=0)
    share = np.maximum(mean - max(mean.max() / 3, MIN_CONTRAST_DB), 0).cumsum()
    if not share[-1]:
        return None
    low, high = FREQUENCIES[share.searchsorted(np.array([0.02, 0.98]) * share[-1])].tolist()
    return low, high


def _contrast(path: str, event: Event, context: float) -> np.ndarray:
    """By how many dB an event exceeds the quieter moments around it, at each of `FREQUENCIES`."""
    start, stop = max(event.onset - context, 0), min(event.offset, event.onset + context) + context
    peaks = peak_spectra(path, start, stop, window_seconds=0.008, most_columns=200)
    # Columns past the end of the audio would pass for a very quiet background.
    recorded = peaks.magnitudes.any(axis=1)
    edges = np.linspace(peaks.start, peaks.stop, len(peaks.magnitudes) + 1)
    inside = recorded & (edges[1:] >= event.onset) & (edges[:-1] <= event.offset)
    if not 0 < inside.sum() < 0.8 * recorded.sum():  # A steady sound has no background to beat.
        return np.zeros(len(FREQUENCIES))
    level = to_decibels(np.sqrt((peaks.magnitudes[inside] ** 2).mean(axis=0)))
    contrast = level - to_decibels(np.percentile(peaks.magnitudes[recorded], 30, axis=0))
    contrast -= min(np.median(contrast), NOISE_CONTRAST_DB)
    # Clean audio has contrast at any frequency, also where the sound is too faint to matter.
    contrast[level < level[contrast.argmax()] - AUDIBLE_RANGE_DB] = 0
    return np.interp(FREQUENCIES, np.linspace(0, peaks.top, len(contrast)), contrast, right=0)
