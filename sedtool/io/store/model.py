"""The model file: members with their weights and graphs, and all that is needed to run them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, structs

from sedtool.core.settings import DetectionSettings, FeatureSettings, Output, Tiling
from sedtool.io.store import container
from sedtool.io.store.container import Container

KIND = "model"


@dataclass(frozen=True)
class SharedWeight:
    """A constant of the graph that is not stored twice: a weight, transposed and reshaped."""

    name: str
    weight: int
    axes: tuple[int, ...]
    shape: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class MemberInfo:
    """How a member was trained, and how to run it."""

    fold: int | None
    run: int
    role: str
    recipe: dict[str, Any]
    classes: tuple[str, ...]  # those in its own training and validation labels
    outputs: Annotated[tuple[Output, ...], Meta(min_length=1)]
    tiling: Tiling
    detection: DetectionSettings
    trained_on: frozenset[str]  # fingerprints
    validated_on: frozenset[str]
    history: tuple[dict[str, float | None], ...]  # a row for each epoch
    kept_epoch: int
    weight: Annotated[float, Meta(gt=0)] = 1.0  # in an average of members
    shared: tuple[SharedWeight, ...] = ()
    # Left some recordings out so that they can be scored fairly. It never runs on new audio.
    evaluation_only: bool = False
    # By class, the Hz that audio must reach, and the Hz up to which the class stands out.
    # Empty if they were not measured.
    bandwidths: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def validated_on_test(self) -> bool:
        return self.recipe.get("validate") == "test"

    def saw(self, fingerprint: str) -> bool:
        """Return whether the member trained or validated on that recording."""
        return fingerprint in self.trained_on or fingerprint in self.validated_on


@dataclass(frozen=True)
class Head:
    """A linear layer on an encoder's embeddings. `inference.head` joins it with a network."""

    mean: np.ndarray  # (size,)
    weights: np.ndarray  # (size, classes)
    bias: np.ndarray  # (classes,)
    network_weight: float  # of the network's log-odds, to which the head's are added


@dataclass(frozen=True)
class Member:
    """One trained network. A stored member's arrays are read when indexed, as in `graph[()]`."""

    info: MemberInfo
    mean: Any  # (bands, planes); the graph takes (frames - mean) / scale
    scale: Any
    graph: Any  # ONNX, as bytes
    weights: Sequence[Any]
    head: Head | None = None

    def with_info(self, **changes: Any) -> "Member":
        """Return the member with some fields of its `info` replaced."""
        return replace(self, info=replace(self.info, **changes))


@dataclass(frozen=True)
class Model:
    """An ensemble of members, with the settings and filter banks of the features they take."""

    features: FeatureSettings
    banks: Sequence[np.ndarray]
    members: Sequence[Member]
    # For recordings that members of several folds predict together. None: the members' own.
    detection: DetectionSettings | None = None
    provenance: dict[str, Any] = field(default_factory=dict)
    digest: str = ""

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted({label for member in self.members for label in member.info.classes}))


@dataclass(frozen=True)
class _ModelHeader:
    features: FeatureSettings
    members: Annotated[tuple[MemberInfo, ...], Meta(min_length=1)]
    detection: DetectionSettings | None
    provenance: dict[str, Any]


def read_model(path: str | Path) -> Model:
    file = Container(path, KIND)
    header = file.header(_ModelHeader)
    frame = (header.features.bands, header.features.planes)
    members = [
        Member(
            info,
            file.array(f"member.{number}.mean", frame),
            file.array(f"member.{number}.scale", frame),
            file.array(f"member.{number}.graph"),
            file.numbered(f"member.{number}.weight"),
            _read_head(file, f"member.{number}.head", header.features, len(info.classes)),
        )
        for number, info in enumerate(header.members)
    ]
    banks = [bank[()] for bank in file.numbered("bank")]
    features = _with_encoder_beside(header.features, file.path)
    return Model(features, banks, members, header.detection, header.provenance, file.digest)


def _read_head(file: Container, name: str, features: FeatureSettings, classes: int) -> Head | None:
    if not features.encoder or f"{name}.weights" not in file.arrays:
        return None
    size = features.encoder.size
    return Head(
        file.array(f"{name}.mean", (size,))[()],
        file.array(f"{name}.weights", (size, classes))[()],
        file.array(f"{name}.bias", (classes,))[()],
        float(file.array(f"{name}.network_weight", ())[()]),
    )


def _with_encoder_beside(features: FeatureSettings, model: Path) -> FeatureSettings:
    """Return the settings with the encoder's new place, if it has moved along with the model."""
    if encoder := features.encoder:
        beside = model.absolute().with_name(Path(encoder.source).name)
        if beside.is_file() and not Path(encoder.source).is_file():
            return replace(features, encoder=structs.replace(encoder, source=str(beside)))
    return features


def write_model(path: Path, model: Model) -> None:
    arrays = container.numbered("bank", model.banks)
    for number, member in enumerate(model.members):
        for name in "mean", "scale", "graph":
            arrays[f"member.{number}.{name}"] = getattr(member, name)
        arrays |= container.numbered(f"member.{number}.weight", member.weights)
        for name, values in vars(member.head).items() if member.head else ():
            arrays[f"member.{number}.head.{name}"] = np.asarray(values)
    infos = tuple(member.info for member in model.members)
    header = _ModelHeader(model.features, infos, model.detection, model.provenance)
    container.write(path, KIND, model.digest, header, arrays)
