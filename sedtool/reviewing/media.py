"""A stretch of audio as the page needs it: a picture of one band, and a sound that can be heard."""

import base64
import io
import math

import numpy as np
import soundfile
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.image import imsave

from sedtool.core.errors import InputError
from sedtool.io.audio.decoding import mixed_down, read_span, resample
from sedtool.reporting.spectrogram import COLOUR_MAP, peak_spectra, to_decibels
from sedtool.reviewing.framing import Band

LARGE, TILE = (1000, 450), (320, 170)  # about the pixels that a picture takes on the page
MIN_RANGE_DB, MAX_RANGE_DB = 28, 70
HAMMING_GAIN = 0.54
PLAYABLE_RATES = (8000, 48000)
MAX_GAIN = 1000


def picture(path: str, start: float, stop: float, band: Band, size: tuple[int, int]) -> dict:
    """A spectrogram as a data URL, with its times, its frequencies and its colours' dBFS."""
    (low, high), (width, height) = band, size
    # This window blurs over as many pixels in time as in frequency.
    window = 1.5 * math.sqrt((stop - start) / width / ((high - low) / height))
    peaks = peak_spectra(path, start, stop, window_seconds=window, most_columns=width)
    bins = peaks.magnitudes.shape[1] - 1
    spacing = peaks.top / bins
    first, last = int(low / spacing), min(math.ceil(high / spacing), bins)
    full_scale = HAMMING_GAIN * window * peaks.top  # the magnitude of a full-scale sine
    decibels = to_decibels(peaks.magnitudes[:, first : last + 1].T / full_scale)
    # The background is black, and noise alone never gets bright.
    background, loudest = np.percentile(decibels[:, ::2], [40, 99.99]).tolist()
    peak = max(loudest, background + MIN_RANGE_DB)
    floor = max(background, peak - MAX_RANGE_DB)
    image = io.BytesIO()
    colours = {"cmap": COLOUR_MAP, "vmin": floor, "vmax": peak}
    jpeg = {"quality": 90, "subsampling": 0}
    imsave(image, decibels, origin="lower", format="jpeg", pil_kwargs=jpeg, **colours)
    return {
        "image": "data:image/jpeg;base64," + base64.b64encode(image.getbuffer()).decode(),
        "start": peaks.start,
        "stop": peaks.stop,
        "low": (first - 0.5) * spacing,
        "high": (last + 0.5) * spacing,
        "floor": floor,
        "peak": peak,
    }


def colour_bar() -> list[str]:
    """The pictures' colours, from the quietest to the loudest."""
    return [to_hex(colour) for colour in colormaps[COLOUR_MAP](np.linspace(0, 1, 17))]


def sound(path: str, start: float, stop: float, *, low: float, slowed: int) -> bytes:
    """A mono WAV file, `slowed` times as long, at full volume and without what is below `low` Hz.

    Wind and handling noise would otherwise set the volume, and drown a slowed bat.
    """
    samples, rate = read_span(path, start, stop)
    mono = np.nan_to_num(mixed_down(samples)[:, 0], posinf=0, neginf=0)
    if not len(mono):
        raise InputError(f"{path}: cannot be decoded at {start:g} s; repair it")
    mono -= mono.mean()
    if low > 0:
        size = 1 << len(mono).bit_length()
        ramp = np.interp(np.fft.rfftfreq(size, 1 / rate), [0.7 * low, low], [0, 1])
        mono = np.fft.irfft(np.fft.rfft(mono, size) * ramp)[: len(mono)].astype(np.float32)
    slow_rate = round(rate / slowed)
    playable = int(np.clip(slow_rate, *PLAYABLE_RATES))
    mono = np.concatenate(list(resample([mono[:, None]], slow_rate, playable)))
    content = io.BytesIO()
    gain = 0.7 / max(np.abs(mono).max(), 1 / MAX_GAIN)
    soundfile.write(content, gain * mono, playable, "PCM_16", format="WAV")
    return content.getvalue()
