"""The calibration of a recorder, from its recording of a sound calibrator."""

import logging

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.paths import Source
from sedtool.features.levels.meter import FULL_SCALE, SINE_POWER, check_channel, decibels
from sedtool.io.audio.decoding import read_span

log = logging.getLogger(__name__)

USUAL_LEVEL = 94.0  # dB, which is 1 Pa
SEARCHED_SECONDS, WINDOW_SECONDS = 120, 0.25
LOWEST_HZ = 200  # Calibrators give 250 Hz or 1 kHz, and mains hum lies below.
# A calibrator's tone has this share of all power, and varies this little over this many windows.
PURITY, STEADY_DB, STEADY_WINDOWS = 0.9, 0.2, 4


def choose_calibration(
    calibration: float | None, calibrator: Source | None, level: float | None, channel: int
) -> float | None:
    """The sound pressure level of a full-scale sine, by whichever option is given, if any is."""
    if calibration is not None and calibrator is not None:
        raise UsageError("--calibration and --calibrator exclude each other; give one of them")
    if level is not None and calibrator is None:
        raise UsageError("--calibrator-level needs the tone's recording; give --calibrator FILE")
    for option, value in ("--calibration", calibration), ("--calibrator-level", level):
        if value is not None and not 0 < value < 300:
            raise UsageError(
                f"{option} is {value:g}; give a sound pressure level in dB, such as 120"
            )
    if calibrator is None:
        return calibration
    return calibration_from_tone(str(calibrator), level or USUAL_LEVEL, channel)


def calibration_from_tone(path: str, level: float, channel: int = 1) -> float:
    """The sound pressure level of a full-scale sine, given a recorded tone of `level` dB.

    The tone is measured without weighting, where it is pure and steady. So handling noise and
    speech around it do not count, and its frequency does not matter.
    """
    samples, rate = read_span(path, 0, SEARCHED_SECONDS)
    check_channel(path, channel, samples.shape[1])
    size = round(WINDOW_SECONDS * rate)
    windows = samples[: len(samples) // size * size, channel - 1].reshape(-1, size)
    taper = np.hanning(size)
    spectra = np.abs(np.fft.rfft((windows - windows.mean(axis=1, keepdims=True)) * taper)) ** 2
    spectra *= 2 / (size * np.sum(taper**2))  # Each row now adds up to its mean power.
    loudest = spectra.argmax(axis=1)
    near = np.abs(np.arange(spectra.shape[1]) - loudest[:, None]) <= 3
    tone, hertz = np.sum(spectra, axis=1, where=near), loudest * rate / size

    pure = (tone > PURITY * spectra.sum(axis=1)) & (hertz >= LOWEST_HZ)
    levels = decibels(tone * pure / SINE_POWER)
    alike = np.abs(levels[:, None] - levels) <= STEADY_DB
    steady = max(alike, key=np.sum, default=pure)
    if np.abs(windows[steady if steady.any() else slice(None)]).max(initial=0) >= FULL_SCALE:
        raise InputError(f"{path}: is clipped; record the calibrator with less gain")
    if steady.sum() < STEADY_WINDOWS:
        raise InputError(
            f"{path}: has no second of a steady, pure tone in its first {SEARCHED_SECONDS} s; "
            "give the calibrator's recording, or --calibration"
        )
    dbfs = float(np.median(levels[steady]))
    log.info(
        "%s: a tone of %.0f Hz at %.2f dBFS is taken as %g dB; that is --calibration %.2f",
        *(path, np.median(hertz[steady]), dbfs, level, level - dbfs),
    )
    return level - dbfs
