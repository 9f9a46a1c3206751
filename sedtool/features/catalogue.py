"""The features by name, and their settings for a data set."""

from collections.abc import Sequence
from dataclasses import replace

from sedtool.core.errors import InputError, UsageError, choose
from sedtool.core.recording import Dataset
from sedtool.core.settings import FeatureSettings
from sedtool.features import fft, logmel, mel, spatial, waveform
from sedtool.features.feature import Feature, FeatureOptions
from sedtool.io.audio.decoding import AudioInfo
from sedtool.io.audio.frame_arrays import FrameArray

# The name for frames that the user brings as .npy files, in place of audio.
ARRAY = "array"

FEATURES: dict[str, Feature] = {
    "logmel": logmel.LOGMEL,
    "spatial": spatial.SPATIAL,
    "intensity": spatial.INTENSITY,
    "mbe": mel.MBE,
    "bin-mbe": mel.BIN_MBE,
    "bin-mul-mbe": mel.BIN_MUL_MBE,
    "bin-fft": fft.BIN_FFT,
    "waveform": waveform.WAVEFORM,
}


def default_feature(dataset: Dataset, audio: Sequence[AudioInfo]) -> str:
    """Return a spatial feature where directions can be learned, and log-mel otherwise."""
    if dataset.events.azimuth is None or audio[0].channels == 1:
        return "logmel"
    return "intensity" if dataset.array == "foa" else "spatial"


def audio_settings(
    name: str | None, options: FeatureOptions, dataset: Dataset, audio: Sequence[AudioInfo]
) -> FeatureSettings:
    """Return a feature's settings. `audio` holds the header of each of the recordings."""
    feature = choose(FEATURES, name or default_feature(dataset, audio), "feature")
    return replace(feature.settings(options, dataset, audio), array=dataset.array)


def array_settings(options: FeatureOptions, example: FrameArray) -> FeatureSettings:
    """Return the settings for frames that are shaped like those of `example`."""
    if options.hop is None or options != FeatureOptions(hop=options.hop):
        raise UsageError(
            "--feature array takes --hop, the seconds from one frame to the next, and no other "
            "feature option"
        )
    return FeatureSettings(ARRAY, options.hop, *example.frame_shape)


def stored_feature(settings: FeatureSettings) -> Feature:
    """Return the feature that settings from a stored file name."""
    if settings.name not in FEATURES:
        raise InputError(f"the model needs the feature {settings.name!r}; upgrade sedtool")
    return FEATURES[settings.name]
