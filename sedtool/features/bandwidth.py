"""Which frequencies a feature's bands stand for, and whether audio has those that a model uses."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.settings import FeatureSettings
from sedtool.core.wording import first_few
from sedtool.features.fft import kept_bins
from sedtool.features.spectrum import fft_size
from sedtool.io.store.model import Model

log = logging.getLogger(__name__)

# Audio is intact up to this share of its sample rate. Filters take the rest, up to one half.
INTACT = 0.45


def band_frequencies(settings: FeatureSettings, banks: Sequence[np.ndarray]) -> np.ndarray | None:
    """Return each band's centre in Hz, or None for a feature that is no spectrum."""
    if not settings.windows:
        return None
    hertz = np.fft.rfftfreq(fft_size(settings.windows[0]), 1 / settings.rate)
    return banks[0] @ hertz / banks[0].sum(axis=1) if banks else hertz[kept_bins(settings)]


@dataclass
class BandwidthCheck:
    """Refuses a sample rate that a model's classes lie above, and warns if they partly do."""

    features: FeatureSettings
    # By class: the Hz that audio must reach, and the Hz up to which the class stands out.
    bandwidths: dict[str, tuple[float, float]]
    _passed: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, model: Model) -> "BandwidthCheck":
        """Return the check for a model. A class without a measure may use every band."""
        features = model.features
        unmeasured = 0.0, min(features.high or np.inf, INTACT * features.rate)
        bandwidths = {}
        for label in model.classes:
            measures = [m.info.bandwidths.get(label) for m in model.members]
            needed, used = zip(*([pair for pair in measures if pair] or [unmeasured]), strict=True)
            bandwidths[label] = min(needed), max(used)
        return cls(features, bandwidths)

    def __call__(self, source: str, rate: int) -> None:
        """Check the audio of `source`. A rate of 0 is unknown, and each rate is warned of once."""
        if not 0 < rate < self.features.rate or rate in self._passed:
            return
        lacking = f"{source}: at {rate} Hz it holds nothing above {rate / 2:.0f} Hz"
        retrain = f"train a model for it with `extract --rate {rate}`"
        if lost := [c for c, (needed, _) in self.bandwidths.items() if needed > rate / 2]:
            raise InputError(
                f"{lacking}, where the model hears {first_few(lost)}; "
                f"give audio at {self.features.rate} Hz, or {retrain}"
            )
        self._passed.add(rate)
        if weakened := [c for c, (_, used) in self.bandwidths.items() if used > rate / 2]:
            log.warning(
                "%s, so the model may miss %s in audio of this rate; to be sure, %s",
                *(lacking, first_few(weakened), retrain),
            )
