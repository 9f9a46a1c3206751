"""Write audio."""

import io
from pathlib import Path

import numpy as np
import soundfile


def write_wav(path: Path, samples: np.ndarray, rate: int) -> None:
    """Write (samples, channels) of int16 or float32, at the smallest depth that loses nothing."""
    # Through memory, since libsndfile reports a full disk as a short write and not as an error.
    content = io.BytesIO()
    soundfile.write(content, samples, rate, _depth(samples), format="WAV")
    path.write_bytes(content.getbuffer())


def _depth(samples: np.ndarray) -> str:
    if samples.dtype == np.int16:
        return "PCM_16"
    for bits in (16, 24):
        steps = samples * 2 ** (bits - 1)
        if np.array_equal(steps, np.rint(steps).clip(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)):
            return f"PCM_{bits}"
    return "FLOAT"
