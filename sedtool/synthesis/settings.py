"""The options of `synth`, and their limits."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.core.wording import option_name

LIMITS = {
    "scenes": (1, 1_000_000),
    "duration": (0.5, 600),
    "rate": (8_000, 384_000),
    "density": (0, 6_000),
    "polyphony": (1, 100),
    "snr": (-40, 80),
    "folds": (1, 100),
    "trim": (1, 120),
    "max_gap": (0, 600),
    "room": (1, 100),
    "rt60": (0.05, 5),
    "moving": (0, 1),
    "speed": (1, 180),
}


@dataclass(frozen=True, kw_only=True)
class SynthSettings:
    """Everything that decides the scenes. `sedtool.synth` describes the fields."""

    clips: str | Path
    scenes: int
    duration: float
    rate: int
    density: float
    polyphony: int
    snr: tuple[float, float]
    backgrounds: str | Path | None
    folds: int | None
    trim: float
    max_gap: float
    responses: str | Path | None
    array: str | Path | None
    room: tuple[float, float, float] | None
    rt60: float | None
    moving: float
    speed: tuple[float, float]
    directions: bool
    seed: int

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            given = getattr(self, name)
            if given is not None and not all(low <= value <= high for value in np.ravel(given)):
                raise UsageError(f"{option_name(name)} must be from {low:,} to {high:,}")
        for name, (first, second) in (("snr", self.snr), ("speed", self.speed)):
            if first > second:
                raise UsageError(f"--{name} takes the lower value first")
        if self.responses and self.array:
            raise UsageError("--responses and --array exclude each other; give one")
        if self.moving and not (self.responses or self.array):
            raise UsageError("--moving needs --array or --responses")
        for name, needed in (("room", "array"), ("rt60", "room")):
            if getattr(self, name) and not getattr(self, needed):
                raise UsageError(f"--{name} needs --{needed}")
