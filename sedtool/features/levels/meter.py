"""Measure A-weighted sound levels in stretches of recordings, as a sound level meter does."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, union
from sedtool.execution.jobs import MANY_ITEMS, run_jobs
from sedtool.features.levels.weighting import a_weighting_filter
from sedtool.io.annotations.plausibility import check_plausible
from sedtool.io.audio.decoding import open_audio

log = logging.getLogger(__name__)

FAST_SECONDS = 0.125
# The meter starts this long before an event. Anything earlier has by then decayed by 35 dB.
LEAD_SECONDS = 1.0
FULL_SCALE = 0.999
SINE_POWER = 0.5  # of a full-scale sine, which is 0 dBFS
SILENT_POWER = 1e-22
CACHED_SAMPLES = 2**15  # filtered at a time, since they fit in the processor's cache


@dataclass(frozen=True)
class MeterReadings:
    """A value for each event. Powers are A-weighted, and relative to a full-scale sine's."""

    seconds: np.ndarray  # how much of the event lies within the audio
    power: np.ndarray  # its mean
    fast_power: np.ndarray  # the highest with the time weighting F
    clipped: np.ndarray


def decibels(power: np.ndarray) -> np.ndarray:
    """Powers in dB, with NaN for those of 0."""
    return 10 * np.log10(np.where(power > 0, power, np.nan))


def with_levels(
    events: EventTable,
    files: Mapping[str, str],
    *,
    calibration: float | None,
    channel: int,
    jobs: int | None,
) -> EventTable:
    """The events with their levels as extra columns: in dBFS if there is no `calibration`."""
    readings = measure_events(events, files, channel=channel, jobs=jobs)
    if calibration is None:
        log.warning(
            "the levels are in dBFS, not sound pressure levels; "
            "give --calibration or --calibrator for those"
        )
    if clipped := readings.clipped.sum():
        log.warning("%d event(s) are clipped, so they were louder than their levels say", clipped)
    powers = {
        "laeq": readings.power,
        "lafmax": readings.fast_power,
        "sel": readings.power * readings.seconds,
    }
    return events.with_extra(
        **{name: (decibels(power) + (calibration or 0)).round(2) for name, power in powers.items()},
        level_unit=np.full(len(events), "dBFS" if calibration is None else "dB SPL", dtype=object),
        clipped=readings.clipped.astype(int),
        channel=np.full(len(events), channel),
    )


def measure_events(
    events: EventTable, files: Mapping[str, str], *, channel: int = 1, jobs: int | None = None
) -> MeterReadings:
    """What a meter on `channel` (from 1) reads during each event. Only that audio is read."""
    a_weighting_filter(48_000)  # Forked workers then need not import SciPy.
    order = np.argsort(events.recording, kind="stable")
    used, first_rows = np.unique(events.recording[order], return_index=True)
    times = np.split(np.array([events.onset, events.offset])[:, order], first_rows[1:], axis=1)
    items = [
        (files[events.recordings[index]], edges) for index, edges in zip(used, times, strict=False)
    ]
    measured = run_jobs(
        partial(_measure_file, channel=channel),
        items,
        title="measuring",
        jobs=jobs,
        processes=len(items) >= MANY_ITEMS,
    )
    durations = {
        events.recordings[i]: seconds for i, (seconds, _) in zip(used, measured, strict=True)
    }
    check_plausible(events, durations, where="the audio")
    readings = np.hstack([np.empty((4, 0)), *(values for _, values in measured)])
    seconds, power, fast_power, peak = readings[:, order.argsort()]
    power, fast_power = (np.where(p > SILENT_POWER, p / SINE_POWER, 0) for p in (power, fast_power))
    return MeterReadings(seconds, power, fast_power, peak >= FULL_SCALE)


def check_channel(path: str, channel: int, channels: int) -> None:
    if not 1 <= channel <= channels:
        raise InputError(f"{path}: has no channel {channel}; give --channel from 1 to {channels}")


def _measure_file(item: tuple[str, np.ndarray], channel: int) -> tuple[float, np.ndarray]:
    """The file's duration, and each event's seconds, mean power, highest fast power and peak."""
    path, times = item
    with open_audio(path) as stream:
        rate = stream.info.rate
        check_channel(path, channel, stream.info.channels)
        first, stop = np.rint(times * rate).clip(0, stream.info.samples).astype(np.int64)
        lead = np.maximum(first - round(LEAD_SECONDS * rate), 0)
        stretches = union(Spans(np.zeros_like(lead), lead, stop))
        # Every event is a run of the parts between these edges.
        edges = np.unique([*stretches.start, *stretches.stop, *first, *stop])
        parts = np.zeros((4, len(edges)))
        for start, end in zip(stretches.start.tolist(), stretches.stop.tolist(), strict=True):
            blocks = (block[:, channel - 1] for block in stream.blocks(start, end))
            _run_meter(blocks, rate, start, edges, parts)
    if not np.isfinite(parts).all():
        raise InputError(f"{path}: holds NaN or infinite samples; repair or remove it")

    bounds = edges.searchsorted([first, stop]).T.ravel()
    samples, energy = np.add.reduceat(parts[:2], bounds, axis=1)[:, ::2]
    fast_power, peak = np.maximum.reduceat(parts[2:], bounds, axis=1)[:, ::2]
    values = [samples / rate, energy / np.maximum(samples, 1), fast_power, peak]
    return float(stream.info.duration), np.where(stop > first, values, 0)


def _run_meter(
    blocks: Iterable[np.ndarray], rate: int, position: int, edges: np.ndarray, parts: np.ndarray
) -> None:
    """Add the samples from `position` on to their parts' length, energy, fast power and peak."""
    from scipy.signal import sosfilt

    sections, decay = a_weighting_filter(rate), _fast_decay(rate)
    state, last_fast, offset, size = np.zeros((len(sections), 2)), 0.0, None, len(decay)
    for block in (long[i : i + size] for long in blocks for i in range(0, len(long), size)):
        # Starting at the first sample's value keeps a constant offset from sounding as a click.
        offset = block[0] if offset is None else offset
        power, state = sosfilt(sections, block - offset + _faint_noise()[: len(block)], zi=state)
        power *= power
        # The exponential average, as a running sum. That is twice as quick as a second filter.
        fast = power / decay[: len(block)]
        fast[0] += last_fast / (1 - decay[0])
        np.cumsum(fast, out=fast)
        fast *= decay[: len(block)] * (1 - decay[0])
        last_fast = fast[-1]

        low = edges.searchsorted(position, "right") - 1
        high = edges.searchsorted(position + len(block))
        cuts = np.maximum(edges[low:high] - position, 0)
        length, energy, highest_fast, peak = parts[:, low:high]
        length += np.append(cuts[1:], len(block)) - cuts
        energy += np.add.reduceat(power, cuts)
        np.maximum(highest_fast, np.maximum.reduceat(fast, cuts), out=highest_fast)
        np.maximum(peak, np.maximum.reduceat(np.abs(block), cuts), out=peak)
        position += len(block)


@cache
def _fast_decay(rate: int) -> np.ndarray:
    """What is left of the fast power after 1, 2, ... samples, for as long as a block may be."""
    samples = np.arange(1, min(CACHED_SAMPLES, 10 * rate) + 1)
    return np.exp(-samples / (FAST_SECONDS * rate))


@cache
def _faint_noise() -> np.ndarray:
    """Noise at -300 dB. In digital silence, the filters would decay to slow subnormal numbers."""
    return np.random.default_rng(0).normal(0, 1e-15, CACHED_SAMPLES)
