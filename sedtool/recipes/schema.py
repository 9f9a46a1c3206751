"""The keys that each network takes. Their values and meanings are in the TOML file of its name."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.settings import Count, FeatureSettings, Size

Positive = Annotated[float, Meta(gt=0, le=1000)]
Dropout = Annotated[float, Meta(ge=0, lt=1)]


class Training(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="network"):
    """What every network has. Its code is the module of `sedtool.networks` named by its tag."""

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
        return max(1, round(units * self.width))

    def check(self, features: FeatureSettings, events: EventTable) -> None:
        """Refuse data that this network cannot learn from."""
        if features.name == "waveform":
            raise InputError(
                f"the {self.network} recipe takes spectra, not the waveform; "
                "extract another --feature, or give --recipe hierarchical"
            )


class Crnn(Training, tag="crnn", frozen=True, kw_only=True):
    sequence: Count
    filters: Count
    pooling: Annotated[tuple[Count, ...], Meta(min_length=1)]
    recurrent_layers: Size
    recurrent_units: Count
    dense_layers: Size
    dense_units: Count
    dropout: Dropout
    precision: Literal["auto", "float32", "bfloat16"]


class Mlp(Training, tag="mlp", frozen=True, kw_only=True):
    sequence: Count
    context: Size
    dense_layers: Count
    dense_units: Count
    dropout: Dropout


NETWORKS: dict[str, type[Training]] = {
    "crnn": Crnn,
    "mlp": Mlp,
}
