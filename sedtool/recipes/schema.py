"""The keys that each network takes. Their values and meanings are in the TOML file of its name."""

import math
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from msgspec import Meta, Struct

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.settings import Count, FeatureSettings, Reach, Seconds, Share, Size, Step

Positive = Annotated[float, Meta(gt=0, le=1000)]
Dropout = Annotated[float, Meta(ge=0, lt=1)]
Amount = Annotated[float, Meta(ge=0, le=100)]
Precision = Literal["auto", "float32", "bfloat16"]
Optimiser = Literal["muon", "adam"]

SPATIAL_FEATURES = ("spatial", "intensity")
# Epochs and trials are compared on the first of these that they have; the next breaks a tie.
VALIDATION_CRITERIA = ("validation_error_rate", "validation_loss", "validation_doa_error")


class NetworkRecipe(
    Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="network"
):
    """The keys of every network. Its code is the module `sedtool.networks.FAMILY.TAG`."""

    family: ClassVar[str]
    small: ClassVar[bool] = False  # Its operations are too short to gain from several threads.

    epochs: Count
    learning_rate: Positive
    batch: Count
    validate: Literal["training", "test", "none"]
    patience: Count
    width: Positive = 1.0

    @property
    def network(self) -> str:
        return str(self.__struct_config__.tag)

    def scaled(self, units: int) -> int:
        """Return a layer's size at the recipe's `width`."""
        return max(1, round(units * self.width))

    def work(self, features: FeatureSettings) -> float:
        """Return a number that is roughly proportional to the training time, within one recipe."""
        return self.epochs

    def check(self, features: FeatureSettings, events: EventTable) -> None:
        """Refuse data that this network cannot learn from."""
        if features.name == "waveform":
            raise InputError(
                f"the {self.network} recipe takes spectra, not the waveform; "
                "extract another --feature, or give --recipe hierarchical-small"
            )


class CrnnRecipe(NetworkRecipe, tag="crnn", frozen=True, kw_only=True):
    family = "dcase2017"

    sequence: Step
    filters: Count
    pooling: Annotated[tuple[Count, ...], Meta(min_length=1)]
    recurrent_layers: Size
    recurrent_units: Count
    dense_layers: Size
    dense_units: Count
    dropout: Dropout
    precision: Precision


class MlpRecipe(NetworkRecipe, tag="mlp", frozen=True, kw_only=True):
    family = "dcase2017"

    sequence: Step
    context: Reach
    dense_layers: Count
    dense_units: Count
    dropout: Dropout
    median: Seconds


class DetectorRecipe(NetworkRecipe, tag="detector", frozen=True, kw_only=True):
    family = "default"
    small = True

    steps: Size
    sequence: Annotated[int, Meta(ge=0, le=2**16, multiple_of=8)]
    optimiser: Optimiser
    weight_decay: Amount
    dropout: Dropout
    precision: Precision
    stride: Literal[0, 1, 2, 4, 8]
    filters: tuple[Count, Count, Count, Count]
    time_strides: tuple[Literal[1, 2, 4], ...]
    band_strides: tuple[Count, Count, Count, Count]
    units: Count
    dilations: tuple[Count, ...]
    pools: tuple[Count, ...]
    edge_units: Annotated[int, Meta(ge=-1, le=1024)]
    edge_weight: Amount
    fade: Annotated[float, Meta(ge=-1, le=100)]
    balance: Share
    mix: Share
    stretch: Share
    shift: Share
    contrast: Share
    equaliser: Amount
    gain: Amount

    def __post_init__(self) -> None:
        strides = self.time_strides
        if strides and (len(strides) != 4 or math.prod(strides) > 8):
            raise ValueError("time_strides takes four numbers whose product is at most 8")


class LocatorRecipe(DetectorRecipe, tag="locator", frozen=True, kw_only=True):
    direction_units: Count
    symmetries: bool
    calibrate: bool
    onsets: bool

    def check(self, features: FeatureSettings, events: EventTable) -> None:
        if events.azimuth is None or features.name not in SPATIAL_FEATURES:
            raise InputError(
                "the locator recipe needs labels with directions, and --feature spatial or "
                "intensity; extract those, or give --recipe detector"
            )


class WindowedRecipe(NetworkRecipe, frozen=True, kw_only=True):
    """The networks of 2019, which give one answer for a window of the waveform."""

    family = "dcase2019"
    shortest: ClassVar[int]  # samples in the shortest window that its poolings leave a value of

    window: Annotated[float, Meta(gt=0, le=10)]
    step: Annotated[float, Meta(gt=0, le=10)]
    training_step: Annotated[float, Meta(ge=0.01, le=100)]
    extra_overlap: Amount
    channel_orders: bool
    repeats: Annotated[int, Meta(ge=1, le=1000)]
    share: Annotated[float, Meta(gt=0, le=1)]
    filters: tuple[Count, ...]
    dense_units: Count
    dropout: Dropout
    dense_dropout: Dropout
    precision: Precision
    optimiser: Optimiser
    logarithm: bool
    gain: Amount
    stretch: Share

    @staticmethod
    def frames(seconds: float, features: FeatureSettings) -> int:
        return max(1, round(seconds / features.hop))

    def work(self, features: FeatureSettings) -> float:
        windows = self.repeats * self.share * (1 + self.extra_overlap) / self.training_step
        filters = list(map(self.scaled, self.filters))
        return self.epochs * windows * self.multiplications(filters, features.planes)

    def multiplications(self, filters: list[int], channels: int) -> float:
        """Return the convolutions' multiplications for each sample of each channel of a window."""
        raise NotImplementedError

    def check(self, features: FeatureSettings, events: EventTable) -> None:
        if features.name != "waveform":
            raise InputError(
                f"the {self.network} network takes the waveform, not {features.name}; "
                "extract with --feature waveform"
            )
        samples = self.frames(self.window, features) * features.bands
        if samples < self.shortest:
            raise UsageError(
                f"a window of {self.window:g} s has {samples} samples, and the {self.network} "
                f"network needs {self.shortest}; --set a longer one, or extract at a higher --rate"
            )
        if self.step > self.window:
            raise UsageError(f"a step of {self.step:g} s skips audio; --set one within the window")


class ShortRecipe(WindowedRecipe, tag="short", frozen=True, kw_only=True):
    shortest = 534
    filters: tuple[Count, Count, Count, Count]

    def multiplications(self, filters: list[int], channels: int) -> float:
        one, two, three, _ = filters
        return 10 * (one + one * two / 5 + two * three / 30)


class LongRecipe(WindowedRecipe, tag="long", frozen=True, kw_only=True):
    shortest = 14336
    filters: tuple[Count, Count, Count]

    def multiplications(self, filters: list[int], channels: int) -> float:
        (one, two, three), spectrogram = filters, 270
        return spectrogram + 1.5 * one + 0.4 * one * two + 0.25 * two * three


class DoaRecipe(WindowedRecipe, tag="doa", frozen=True, kw_only=True):
    shortest = 375
    filters: tuple[Count, Count, Count, Count, Count]

    def multiplications(self, filters: list[int], channels: int) -> float:
        one, two, three, four, _ = filters
        return 10 * channels * (one + one * two / 3 + two * three / 15 + three * four / 75)

    def check(self, features: FeatureSettings, events: EventTable) -> None:
        super().check(features, events)
        angles = events.azimuth, events.elevation
        if not all(column is not None and np.isfinite(column).all() for column in angles):
            raise InputError(
                "the doa network learns directions, but the labels have none for some or all "
                "events; add azimuth and elevation columns, or give --recipe short or long"
            )
        if features.planes < 2:
            raise InputError(
                "the doa network compares channels, but the audio has one; "
                "give recordings of an array, or --recipe short or long"
            )


class OwnRecipe(NetworkRecipe, tag="own", frozen=True, kw_only=True):
    family = "user"

    code: str  # FILE.py:FUNCTION
    sequence: Step
    options: dict[str, Any]
    code_hash: str = ""  # of the file, filled in on loading, so that a changed one trains again

    @property
    def file(self) -> Path:
        return Path(self.code.rpartition(":")[0])

    @property
    def function(self) -> str:
        return self.code.rpartition(":")[2]

    def check(self, features: FeatureSettings, events: EventTable) -> None:
        if not self.code:
            raise UsageError(
                "the network comes from a Python file, which only you can name, never a model; "
                "give --set code=FILE.py:FUNCTION"
            )
        if self.width != 1:
            raise UsageError("width does not reach your own network; pass it under [options]")


NETWORKS: dict[str, type[NetworkRecipe]] = {
    "detector": DetectorRecipe,
    "locator": LocatorRecipe,
    "crnn": CrnnRecipe,
    "mlp": MlpRecipe,
    "short": ShortRecipe,
    "long": LongRecipe,
    "doa": DoaRecipe,
    "own": OwnRecipe,
}
