"""What is known of a pretrained encoder. `docs/encoders.md` describes each key of a card."""

from fractions import Fraction
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sedtool.core.grid import TimeGrid

Duration = Annotated[float, Meta(gt=0, le=600)]
Samples = Annotated[int, Meta(ge=1, le=2**16)]


class _CardSection(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A misspelt key is an error, since its default would give wrong values in silence."""


class SpectrogramCard(_CardSection, frozen=True, kw_only=True):
    """The log-mel front end of a model that does not take samples."""

    window: Samples
    hop: Samples
    bands: Annotated[int, Meta(ge=1, le=1024)]
    low: Annotated[float, Meta(ge=0)]
    high: float
    power: Annotated[float, Meta(gt=0)] = 2.0
    offset: Annotated[float, Meta(gt=0)] = 1e-10
    scale: float = 1.0  # A band's value is scale * ln(energy + offset).
    bands_first: bool = False

    def __post_init__(self) -> None:
        if self.hop > self.window or self.low >= self.high:
            raise ValueError("`hop` must not exceed `window`, and `low` must be below `high`")


class EmbeddingCard(_CardSection, frozen=True, kw_only=True):
    """The tensor that holds the embeddings, and where in the window its frames lie."""

    tensor: str
    channel_axis: int = -1
    time_axis: int | None = None  # None: one frame for each window
    hop: Duration
    start: Annotated[float, Meta(ge=0, le=600)] | None = None  # None: the frames are centred
    trim: Annotated[int, Meta(ge=0)] = 0
    window: Duration | None = None  # A convolutional model takes this much at a time, or less.


class ClassesCard(_CardSection, frozen=True, kw_only=True):
    """The tensor that holds a value for each class, and the file that names the classes."""

    tensor: str
    activation: Literal["sigmoid", "softmax", "none"]
    names: str | tuple[str, ...]  # Of several files, the first that exists.
    column: str | None = None
    separator: Annotated[str, Meta(min_length=1)] | None = None


class EncoderCard(_CardSection, frozen=True, kw_only=True):
    """How to run an encoder. Times are in seconds."""

    name: str
    licence: str
    model: str | None = None
    sha256: str | None = None
    rate: Annotated[int, Meta(ge=1, le=2**20)]
    window: Duration
    input: str | None = None
    spectrogram: SpectrogramCard | None = None
    embedding: EmbeddingCard | None = None
    classes: ClassesCard | None = None

    def __post_init__(self) -> None:
        if not self.embedding and not self.classes:
            raise ValueError("it needs an [embedding] or a [classes] section")
        if not self.samples(min(self.window, self.embedding.hop if self.embedding else 1)):
            raise ValueError("a window or hop is shorter than one sample")

    def samples(self, seconds: float) -> int:
        return round(seconds * self.rate)

    def grid(self, hop: float) -> TimeGrid:
        """The grid whose hop is the nearest whole number of samples."""
        return TimeGrid(Fraction(self.samples(hop), self.rate))


class EncoderInfo(Struct, frozen=True, kw_only=True):
    """What a stored file keeps of the encoder behind its embeddings."""

    card: EncoderCard
    checksum: str  # SHA-256 of the model file, followed by any files that hold its weights
    source: str  # where the model file was: an absolute path, or hf:OWNER/NAME/FILE
    size: Annotated[int, Meta(ge=1, le=2**20)]  # values in one embedding

    def __post_init__(self) -> None:
        if not self.card.embedding:
            raise ValueError("the encoder has no embeddings")

    def __str__(self) -> str:
        return f"{self.card.name} (sha256 {self.checksum[:12]})"

    @property
    def grid(self) -> TimeGrid:
        assert self.card.embedding
        return self.card.grid(self.card.embedding.hop)

    @property
    def identity(self) -> tuple:
        """All that the embeddings depend on. The file's place and the card's wording are not."""
        card = self.card
        return self.checksum, card.rate, card.window, card.input, card.spectrogram, card.embedding
