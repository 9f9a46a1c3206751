"""The stretch of time and the frequency band in which a class's candidates are shown."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.reporting.results import Results
from sedtool.reporting.spectrogram import peak_spectra, to_decibels

Band = tuple[float, float]  # Hz

EXAMPLES = 8
CONTEXT_EVENTS = 6  # on either side, in typical lengths of the class
CONTEXT_SECONDS = (0.2, 2.5)
LONGEST_SECONDS = 60
LEAST_CONTRAST_DB = 8
NARROWEST_HZ = 1000


@dataclass(frozen=True)
class Framing:
    """It is the same for a whole class, so that a call has the same shape in every picture."""

    context: float  # seconds on either side
    band: Band | None  # None where nothing stands out from the background

    def span(self, onset: float, offset: float, zoom: int, duration: float) -> tuple[float, float]:
        """The stretch to show of a recording. Each step of `zoom` halves the context."""
        length = min(offset - onset, LONGEST_SECONDS)
        context = max(self.context, length / 4) / 2.0**zoom
        # Near the recording's ends the stretch moves, and keeps its length.
        start = max(min(onset - context, duration - length - 2 * context), 0)
        return start, min(start + length + 2 * context, duration)


def class_framing(events: EventTable, results: Results) -> Framing:
    """The framing for one class's detections, by their frequency bounds or else by their sound."""
    typical = np.median(events.offset - events.onset)
    context = float(np.clip(CONTEXT_EVENTS * typical, *CONTEXT_SECONDS))
    bands = np.zeros((0, 2))
    if events.low_hz is not None and events.high_hz is not None:
        bands = np.column_stack([events.low_hz, events.high_hz])[events.low_hz < events.high_hz]
    if not len(bands):
        best = slice(EXAMPLES) if events.score is None else np.argsort(-events.score)[:EXAMPLES]
        found = []
        for name, event in events.rows(best):
            with suppress(InputError):  # The candidate's own picture reports it.
                found.append(_band(results.audio(name), event.onset, event.offset, context))
        bands = np.array([band for band in found if band])
    if not len(bands):
        return Framing(context, None)
    low, high = float(np.percentile(bands[:, 0], 20)), float(np.percentile(bands[:, 1], 80))
    margin = max(0.35 * (high - low), 0.2 * high)
    low, high = low - margin, max(high + margin, NARROWEST_HZ)
    return Framing(context, (low if low > high / 10 else 0, high))


def _band(path: str, onset: float, offset: float, context: float) -> Band | None:
    """The frequencies at which an event stands out from the quieter moments around it."""
    offset = min(offset, onset + context)
    start, stop = max(onset - context, 0), offset + context
    peaks = peak_spectra(path, start, stop, window_seconds=0.008, most_columns=400)
    # Columns past the end of the audio would pass for a very quiet background.
    recorded = peaks.magnitudes.any(axis=1)
    edges = np.linspace(peaks.start, peaks.stop, len(peaks.magnitudes) + 1)
    inside = recorded & (edges[1:] >= onset) & (edges[:-1] <= offset)
    if not inside.any():
        return None
    level = to_decibels(np.sqrt((peaks.magnitudes[inside] ** 2).mean(axis=0)))
    contrast = level - to_decibels(np.percentile(peaks.magnitudes[recorded], 25, axis=0))
    # Clean audio has contrast at any frequency, also where the sound is too faint to matter.
    contrast[level < level[contrast.argmax()] - 35] = 0
    if contrast.max() < LEAST_CONTRAST_DB:
        return None
    share = np.maximum(contrast - 0.6 * contrast.max(), 0).cumsum()
    low, high = share.searchsorted(np.array([0.03, 0.97]) * share[-1]) / (len(share) - 1)
    return low * peaks.top, high * peaks.top
