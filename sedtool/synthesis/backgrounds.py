"""What lies under the events: the user's recordings, or noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError
from sedtool.io.audio.decoding import mixed_down, probe, read_span, resample
from sedtool.io.folders import files_below
from sedtool.io.names import AUDIO_SUFFIXES

FLAT_BELOW_HZ = 100
CROSSFADE_SECONDS = 0.05
SHORTEST_SECONDS = 0.25


@dataclass(frozen=True)
class BackgroundPart:
    """Part of a background recording, in seconds."""

    path: Path
    start: float
    stop: float


def find_backgrounds(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    if names := files_below(source, AUDIO_SUFFIXES):
        return [source / name for name in names]
    raise InputError(f"{source}: holds no audio; give a recording or a folder of them")


def share_backgrounds(paths: Sequence[Path], folds: int) -> list[list[BackgroundPart]]:
    """Each fold's backgrounds: whole recordings or, if there are too few, its own part of each."""
    whole = [BackgroundPart(path, 0, float(probe(path).duration)) for path in paths]
    pieces = 1 if len(paths) >= folds else folds
    for part in whole:
        if part.stop < (needed := SHORTEST_SECONDS * pieces):
            raise InputError(f"{part.path}: is under {needed:g} s; give a longer background")
    if pieces == 1:
        return [whole[fold::folds] for fold in range(folds)]
    return [
        [BackgroundPart(s.path, s.stop * fold / folds, s.stop * (fold + 1) / folds) for s in whole]
        for fold in range(folds)
    ]


def recorded(
    part: BackgroundPart, length: int, channels: int, rate: int, rng: np.random.Generator
) -> np.ndarray:
    """A random (length, channels) excerpt with unit power, looped if the part is short."""
    start = rng.uniform(part.start, max(part.start, part.stop - length / rate))
    stop = min(start + length / rate + CROSSFADE_SECONDS, part.stop)
    audio, source_rate = read_span(part.path, start, stop)
    audio = np.concatenate(list(resample([audio - audio.mean(axis=0)], source_rate, rate)))
    if audio.shape[1] != channels:
        # The same samples in every channel would be a source straight ahead.
        mono = mixed_down(audio)[:, 0]
        audio = np.stack([np.roll(mono, c * len(mono) // channels) for c in range(channels)], 1)
    if len(audio) < length:
        fade = round(CROSSFADE_SECONDS * rate)
        turn = np.linspace(0, np.pi / 2, fade, dtype=np.float32)[:, None]
        audio[:fade] = audio[:fade] * np.sin(turn) + audio[-fade:] * np.cos(turn)
        audio = np.resize(audio[:-fade], (length, channels))
    if not 0 < np.abs(audio[:length]).max() < np.inf:
        raise InputError(f"{part.path}: has no sound at {start:.0f} s; give another background")
    return _unit_power(audio[:length])


def noise(length: int, channels: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """(length, channels) with unit power, between pink and brown, and unrelated across channels."""
    from scipy.fft import irfft, next_fast_len

    size = next_fast_len(length, real=True)
    hertz = np.linspace(0, rate / 2, size // 2 + 1, dtype=np.float32)
    spectrum = rng.standard_normal((channels, 2 * len(hertz)), np.float32).view(np.complex64)
    spectrum *= np.maximum(hertz, FLAT_BELOW_HZ) ** -rng.uniform(0.4, 0.8)
    return _unit_power(irfft(spectrum, size)[:, :length].T)


def _unit_power(audio: np.ndarray) -> np.ndarray:
    return audio / np.sqrt(np.mean(np.square(audio), dtype=np.float64)).astype(np.float32)
