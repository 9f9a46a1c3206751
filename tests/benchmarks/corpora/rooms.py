"""Rooms for the synthetic scenes: measured direct paths, and a simulated diffuse tail."""

import io
from dataclasses import dataclass

import h5py
import numpy as np
from scipy import signal

from tests.benchmarks.corpora.snapshot import Snapshot

# The four capsules of the Eigenmike that DCASE 2019 used, counted from 0.
TETRAHEDRON = [5, 9, 25, 21]


@dataclass(frozen=True)
class MeasuredPaths:
    """Impulse responses of (directions, channels, taps), with each direction in degrees."""

    responses: np.ndarray
    azimuths: np.ndarray
    elevations: np.ndarray
    rate: int


def dummy_head(rate):
    """The MIT KEMAR responses of Gardner and Martin (1995)."""
    responses, azimuths, elevations = _read_sofa("mit_kemar_normal_pinna", slice(None), rate)
    return MeasuredPaths(responses, azimuths, elevations, rate)


def tetrahedral_array(rate):
    """The Eigenmike's responses in DirPat, by Brandner, Frank and Rudrich (2018)."""
    # This file measures its second angle down from the zenith.
    responses, azimuths, from_zenith = _read_sofa("EM32_Directivity", TETRAHEDRON, rate)
    return MeasuredPaths(responses, azimuths, 90 - from_zenith, rate)


def _read_sofa(name, channels, rate):
    """The responses at `rate`, the azimuths from -180 to 180, and the file's second angles."""
    files = Snapshot("LCAV/pyroomacoustics", "38871ccb041d2510d1885eca792b67f27ecce7f3")
    with h5py.File(io.BytesIO(files.read(f"pyroomacoustics/data/sofa/{name}.sofa"))) as file:
        responses = file["Data.IR"][()][:, channels].astype("float32")
        native, positions = int(file["Data.SamplingRate"][0]), file["SourcePosition"][()]
    responses = signal.resample_poly(responses, rate, native, axis=2).astype("float32")
    return responses, (positions[:, 0] + 180) % 360 - 180, positions[:, 1]


def rms(samples):
    return float(np.sqrt(np.mean(np.square(samples))))


@dataclass(frozen=True)
class SimulatedRoom:
    """`rt60` is the reverberation time in seconds."""

    paths: MeasuredPaths
    rt60: float
    rng: np.random.Generator

    def response(self, direction, direct_db):
        """The response from one direction, whose direct path is `direct_db` above its tail."""
        direct, rate = self.paths.responses[direction], self.paths.rate
        seconds = np.arange(int(self.rt60 * rate), dtype="float32") / rate
        tail = self._diffuse(len(seconds)) * 10 ** (-3 * seconds / self.rt60) * (seconds > 0.005)
        tail *= np.linalg.norm(direct) / np.linalg.norm(tail) * 10 ** (-direct_db / 20)
        tail[:, : direct.shape[1]] += direct
        return tail

    def ambience(self, clips, length):
        """`length` samples of clips end to end, spread round the listener, at an RMS of 1."""
        picks = self.rng.choice(len(clips), length // min(map(len, clips)) + 1)
        mono = np.concatenate([clips[pick] / rms(clips[pick]) for pick in picks])[:length]
        diffuse = self._diffuse(self.paths.rate // 20)
        spread = signal.oaconvolve(mono[None], diffuse, axes=1)[:, :length]
        return spread / rms(spread)

    def _diffuse(self, length):
        """Noise of (channels, length) that arrives from 24 random directions."""
        noise = self.rng.standard_normal((24, 1, length), dtype="float32")
        responses = self.paths.responses[self.rng.choice(len(self.paths.responses), 24)]
        return signal.oaconvolve(noise, responses, axes=2).sum(axis=0)[:, :length]
