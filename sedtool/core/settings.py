"""The settings that travel in stored files: how to make features, run a graph and find events."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from sedtool.core.grid import TimeGrid

MAX_SAMPLES = 2**17  # in a hop or a window

# The bounds are checked when a stored file or an option is read.
Size = Annotated[int, Meta(ge=0, le=2**20)]
Count = Annotated[int, Meta(ge=1, le=2**20)]
Reach = Annotated[int, Meta(ge=0, le=2**15)]
Step = Annotated[int, Meta(ge=1, le=2**15)]
Output = Literal["activity", "direction"]
Share = Annotated[float, Meta(ge=0, le=1)]
Seconds = Annotated[float, Meta(ge=0, le=3600)]


@dataclass(frozen=True)
class FeatureSettings:
    """A feature is an array of (frames, bands, planes). Ready-made arrays have no sample rate."""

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

    A `joined` network takes a row of overlapping tiles as one stretch, and gives a row for each.
    The first `background` planes are followed by as many more, from `core.background`.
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
    """How probabilities become events. A table gives values by class, and "*" for the rest."""

    threshold: Share | dict[str, Share] = 0.5
    median: Seconds | dict[str, Seconds] = 0.0
    max_gap: Seconds | dict[str, Seconds] = 0.0
    min_duration: Seconds | dict[str, Seconds] = 0.0
    min_score: Share | dict[str, Share] = 0.0  # that an event has to reach at its peak
    # Takes the threshold's place where there is a long model's track: equation 1 or 2 of 2019.
    adaptive: Literal["off", "long", "prior"] = "prior"
    priors: dict[str, float] = field(default_factory=dict)
    # Within an event: directions as predicted, with the 2019 paper's edges, or their median.
    smoothing: Literal["off", "edges", "median"] = "off"

    def by_class(self, name: str, classes: tuple[str, ...]) -> np.ndarray:
        """The value of the setting `name` for each class."""
        value = getattr(self, name)
        table = value if isinstance(value, dict) else {"*": value}
        rest = table.get("*", getattr(DetectionSettings, name))
        return np.array([table.get(label, rest) for label in classes], dtype=np.float64)
