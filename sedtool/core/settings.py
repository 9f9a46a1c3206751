"""The settings that travel in stored files: how to make features, run a graph and find events."""

from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from sedtool.core.encoder_card import EncoderInfo
from sedtool.core.grid import TimeGrid

MAX_SAMPLES = 2**17  # in a hop or a window

# The bounds are checked when a stored file or an option is read.
Size = Annotated[int, Meta(ge=0, le=2**20)]
Count = Annotated[int, Meta(ge=1, le=2**20)]
Reach = Annotated[int, Meta(ge=0, le=2**15)]
Step = Annotated[int, Meta(ge=1, le=2**15)]
Output = Literal["activity", "direction"]
Adaptive = Literal["off", "long", "prior"]
Share = Annotated[float, Meta(ge=0, le=1)]
Seconds = Annotated[float, Meta(ge=0, le=3600)]


@dataclass(frozen=True)
class FeatureSettings:
    """How audio becomes an array of (frames, bands, planes). `rate` is 0 for ready-made arrays."""

    name: str
    hop: Fraction
    bands: Count
    planes: Count
    rate: Size = 0
    channels: Annotated[int, Meta(ge=0, le=1024)] = 0  # 0: any number, mixed down to one
    windows: tuple[Count, ...] = ()  # samples
    low: float = 0.0  # Hz
    high: float = 0.0
    array: str | None = None
    encoder: EncoderInfo | None = None  # whose embeddings go with the frames, on their own grid

    def __post_init__(self) -> None:
        samples = self.hop * self.rate
        longest = max((int(samples), *self.windows))
        if self.hop <= 0 or samples.denominator != 1 or longest > MAX_SAMPLES:
            raise ValueError(f"a hop or window is not a whole number of 1 to {MAX_SAMPLES} samples")

    @property
    def grid(self) -> TimeGrid:
        return TimeGrid(self.hop)

    @property
    def hop_samples(self) -> int:
        return int(self.hop * self.rate)


@dataclass(frozen=True)
class Tiling:
    """How a network is laid over a recording. All lengths are in feature frames.

    With a `length`, the network takes tiles of that many frames, one every `step`, with `context`
    more on each side. It gives a row for each `stride` frames, or one row for the whole tile, and
    overlapping tiles are averaged. Without a `length` it takes any multiple of `step` and
    `stride` frames, and no output depends on frames farther away than `context`.

    A `joined` network takes consecutive overlapping tiles as one array, and gives a row for each.
    For the first `background` planes it also takes their background level (`core.background`).
    """

    length: Reach = 0
    step: Step = 1
    context: Reach = 0
    stride: Step = 1
    joined: bool = False
    background: Size = 0

    def __post_init__(self) -> None:
        if self.length and (self.step > self.length or self.step % self.stride):
            raise ValueError("the tiles leave gaps")


@dataclass(frozen=True)
class DetectionSettings:
    """How probabilities become events. `detection.options` describes each setting.

    A dictionary gives a value for each class that it names, and under "*" for all others.
    """

    threshold: Share | dict[str, Share] = 0.5
    median: Seconds | dict[str, Seconds] = 0.0
    max_gap: Seconds | dict[str, Seconds] = 0.0
    min_duration: Seconds | dict[str, Seconds] = 0.0
    min_score: Share | dict[str, Share] = 0.0
    adaptive: Adaptive | dict[str, Adaptive] = "prior"  # It needs a guide track to take effect.
    smoothing: Literal["off", "edges", "median"] = "off"
    priors: dict[str, float] = field(default_factory=dict)  # each class's share of training frames
    # Whether `min_score` was chosen for the fixed threshold, and so falls with an adaptive one.
    min_score_adapts: bool = False

    def by_class(self, name: str, classes: tuple[str, ...]) -> np.ndarray:
        """The value of the setting `name` for each class."""
        value = getattr(self, name)
        table = value if isinstance(value, dict) else {"*": value}
        rest = table.get("*", getattr(DetectionSettings, name, 0.0))
        values = [table.get(label, rest) for label in classes]
        return np.array(values, dtype=None if isinstance(rest, str) else np.float64)


# The numbers that `tune` chooses for each class, and that `combine` averages.
NUMERIC_SETTINGS = tuple(f.name for f in fields(DetectionSettings) if isinstance(f.default, float))
