"""Lay a user's options over a model's detection settings."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

import msgspec

from sedtool.core.errors import UsageError, suggest
from sedtool.core.settings import DetectionSettings

ByClass = float | Mapping[str, float] | None


class DetectionOptions(TypedDict, total=False):
    """Each is described at `DetectionSettings`; None keeps the model's value."""

    threshold: ByClass
    median: ByClass
    max_gap: ByClass
    min_duration: ByClass
    min_score: ByClass
    adaptive: str | None
    smoothing: str | None
    long: str | Path | None  # Probabilities that take the place of a long model's track.


def override(
    settings: DetectionSettings, options: Mapping[str, Any], classes: tuple[str, ...]
) -> DetectionSettings:
    """A class that a table of values leaves out keeps the model's value."""
    given = {name: value for name, value in options.items() if value is not None}
    if "long" in given:
        raise UsageError("--long goes with stored probabilities; drop it, or run `predict` first")
    if "threshold" in given and given.setdefault("adaptive", "off") != "off":
        raise UsageError("--threshold and --adaptive exclude each other; give one of them")
    if "threshold" in given:
        # The model's lowest score would overrule a low threshold, so it goes with the old one.
        named = given["threshold"] if isinstance(given["threshold"], Mapping) else ["*"]
        given.setdefault("min_score", 0.0 if "*" in named else dict.fromkeys(named, 0.0))
    for name, value in given.items():
        if name not in (known := DetectionOptions.__annotations__):
            raise UsageError(f"unknown detection option {name!r}; {suggest(name, known)}")
        option = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            for label in value.keys() - {"*", *classes}:
                raise UsageError(f"{option}: unknown class {label!r}; {suggest(label, classes)}")
            stored = dict(zip(classes, settings.by_class(name, classes).tolist(), strict=True))
            value = dict(value) if "*" in value else stored | dict(value)
        try:
            plain = msgspec.to_builtins({name: value}, enc_hook=float)
            checked = msgspec.convert(plain, DetectionSettings)
        except msgspec.ValidationError as error:
            raise UsageError(f"{option}: {str(error).partition(' - at')[0].lower()}") from error
        settings = replace(settings, **{name: getattr(checked, name)})
    return settings
