"""Impulse responses by direction: free field, a simulated room, or measured."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soxr

from sedtool.core.directions import to_angles, to_vectors
from sedtool.core.errors import SedtoolError, UsageError
from sedtool.synthesis.microphones import Microphones

log = logging.getLogger(__name__)

SPEED_OF_SOUND = 343.0
SINC_TAPS = 32  # on each side of a fractional delay
MAX_REFLECTIONS = 120
# The directions of the DCASE 2019 data.
AZIMUTH, ELEVATION = (a.ravel() for a in np.mgrid[-180:180:10.0, -40:41:10.0])


@dataclass(frozen=True)
class Responses:
    """`at(i)` gives the (taps, channels) response for `azimuth[i]` and `elevation[i]`.

    `anywhere(azimuth, elevation)` gives it for any direction, where that is cheap to compute.
    """

    azimuth: np.ndarray
    elevation: np.ndarray
    channels: int
    at: Callable[[int], np.ndarray]
    anywhere: Callable[[float, float], np.ndarray] | None = None

    def nearest(self, azimuth: float, elevation: float) -> tuple[tuple[float, float], np.ndarray]:
        """The nearest direction that has a response, and that response."""
        if self.anywhere:
            direction = (round((azimuth + 180) % 360 - 180, 1), elevation)
            return direction, self.anywhere(*direction)
        closeness = to_vectors(self.azimuth, self.elevation) @ to_vectors(azimuth, elevation)
        index = int(closeness.argmax())
        return (self.azimuth[index], self.elevation[index]), self.at(index)


def apply_response(samples: np.ndarray, response: np.ndarray) -> tuple[np.ndarray, int]:
    """(samples, channels) as heard, and how many samples come before the direct sound."""
    from scipy.signal import oaconvolve

    level = np.abs(response).max(axis=1)
    latency = int(np.argmax(level > level.max() / 4))
    return oaconvolve(samples[None], response.T.astype(np.float32), axes=1).T, latency


def free_field(microphones: Microphones, rate: int) -> Responses:
    """Plane waves: a delay and a gain for each capsule."""

    def delays(toward: np.ndarray) -> np.ndarray:
        return -toward @ microphones.positions.T / SPEED_OF_SOUND * rate

    reach = int(np.abs(delays(to_vectors(AZIMUTH, ELEVATION))).max()) + SINC_TAPS

    def anywhere(azimuth: float, elevation: float) -> np.ndarray:
        toward = to_vectors(azimuth, elevation)
        gains = microphones.omni + (1 - microphones.omni) * (microphones.facing @ toward)
        lag = np.arange(-reach, reach + 1)[:, None] - delays(toward)
        window = np.cos(np.clip(lag / SINC_TAPS, -1, 1) * np.pi / 2) ** 2
        return np.sinc(lag) * window * gains

    def at(index: int) -> np.ndarray:
        return anywhere(AZIMUTH[index], ELEVATION[index])

    return Responses(AZIMUTH, ELEVATION, len(microphones.positions), at, anywhere)


def simulated_room(
    microphones: Microphones, rate: int, *, size: tuple[float, ...], rt60: float
) -> Responses:
    """Image sources in a box, with the array near its middle and sources up to 2 m from it."""
    try:
        import pyroomacoustics as pra
    except ImportError:
        raise SedtoolError("--room needs an extra: pip install 'sedtool[rooms]'") from None

    # Dead centre, reflections from opposite walls would arrive together.
    centre = np.array(size) * [0.47, 0.54, 0.48]
    toward = to_vectors(AZIMUTH, ELEVATION)
    to_walls = np.where(toward > 0, size - centre, centre) / np.maximum(np.abs(toward), 1e-9)
    distances = np.minimum(2, 0.8 * to_walls.min(axis=1))
    if np.linalg.norm(microphones.positions, axis=1).max() > distances.min() / 2:
        raise UsageError("--room is too small for the array; give a larger one, in metres")
    try:
        absorption, reflections = pra.inverse_sabine(rt60, size)
    except ValueError:
        raise UsageError(f"no room of this size has an --rt60 of {rt60:g} s; raise it") from None
    if reflections > MAX_REFLECTIONS:
        raise UsageError(f"an --rt60 of {rt60:g} s takes too long to simulate here; lower it")
    patterns = [
        None if omni == 1 else pra.directivities.CardioidFamily(facing, omni)
        for facing, omni in zip(microphones.facing, microphones.omni, strict=True)
    ]

    @cache
    def at(index: int) -> np.ndarray:
        room = pra.ShoeBox(size, rate, materials=pra.Material(absorption), max_order=reflections)
        for position, pattern in zip(centre + microphones.positions, patterns, strict=True):
            room.add_microphone(position, directivity=pattern)
        room.add_source(centre + distances[index] * toward[index])
        room.compute_rir()
        taps = min(len(channel[0]) for channel in room.rir)
        return np.stack([channel[0][:taps] for channel in room.rir], axis=1, dtype=np.float32)

    return Responses(AZIMUTH, ELEVATION, len(patterns), at)


def measured(path: Path, rate: int) -> Responses:
    """The responses of a SOFA file."""
    from sedtool.io.store.sofa import read_sofa

    sofa = read_sofa(path)
    azimuth, elevation = to_angles(sofa.directions)
    if _is_mirrored(sofa.responses, sofa.directions, sofa.receivers):
        log.info("%s: sources it calls left are louder on the right; mirroring its azimuths", path)
        azimuth = -azimuth

    def at(index: int) -> np.ndarray:
        delays = sofa.delays[index]
        # The margin keeps the resampler's ringing, which carries the fractions of a delay.
        padded = [
            np.pad(channel, (SINC_TAPS + delay, SINC_TAPS + delays.max() - delay))
            for channel, delay in zip(sofa.responses[index], delays, strict=True)
        ]
        return soxr.resample(np.stack(padded, axis=1), sofa.rate, rate)

    return Responses(azimuth.round(2) + 0, elevation.round(2) + 0, sofa.responses.shape[1], at)


def _is_mirrored(responses: np.ndarray, directions: np.ndarray, receivers: np.ndarray) -> bool:
    """Whether a binaural file counts azimuth clockwise, as the head's shadow shows."""
    lateral = np.abs(directions[:, 1]) > 0.5
    if len(receivers) != 2 or not lateral.any():
        return False
    energy = np.square(responses[lateral]).sum(axis=2) + 1e-20
    first_louder = 10 * np.log10(energy[:, 0] / energy[:, 1])
    first_nearer = np.sign(directions[lateral, 1] * (receivers[0, 1] - receivers[1, 1]))
    return bool((first_louder * first_nearer < -1).mean() > 0.9)
