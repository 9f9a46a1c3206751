"""Apply a user's detection options on top of a model's settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from sedtool.core.errors import InputError, UsageError, suggest
from sedtool.core.settings import DetectionSettings
from sedtool.core.system_output import Prediction, SystemOutput
from sedtool.core.wording import option_name
from sedtool.detection.options import DetectionOptions
from sedtool.detection.thresholds import lowered_min_score


def with_options(output: SystemOutput, options: DetectionOptions) -> SystemOutput:
    """The output with `options` applied to the detection settings of each of its predictions."""
    given = [name for name, value in options.items() if value is not None]
    if not given:
        return output
    if output.tables:
        option = option_name(given[0])
        raise UsageError(
            f"{output.source}: holds events, and {option} needs probabilities; drop the option"
        )
    if "long" in given and output.run is None:
        raise UsageError("--long goes with stored probabilities; drop it, or run `predict` first")
    if "long" in given and ("threshold" in given or options.get("adaptive") == "off"):
        raise UsageError("--long sets the thresholds; drop it, or --threshold or --adaptive off")
    predictions = output.predictions.values()
    adapts = options.get("adaptive") not in (None, "off")
    if adapts and not all("guide" in each.tracks for each in predictions):
        raise InputError(f"{output.source}: has no long model's track to adapt to; give --long")

    distinct = {id(each.settings): each.settings for each in predictions}
    changed = {key: override(old, options, output.classes) for key, old in distinct.items()}
    return replace(
        output,
        predictions={
            name: Prediction(each.recording, each.tracks, changed[id(each.settings)], each.seen)
            for name, each in output.predictions.items()
        },
    )


def override(
    settings: DetectionSettings, options: DetectionOptions, classes: tuple[str, ...]
) -> DetectionSettings:
    """The settings with each given option in place. A class that is not named keeps its value."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    given.pop("long", None)  # That file was opened with the probabilities.
    if "threshold" in given:
        if given.get("adaptive", "off") != "off":
            raise UsageError("--threshold and --adaptive exclude each other; give one of them")
        settings = _with_threshold(settings, given.pop("threshold"), classes)
    if "min_score" in given:
        settings = replace(settings, min_score_adapts=False)
    for name, value in given.items():
        settings = _with_value(settings, name, value, classes)
    return settings


def _with_threshold(
    old: DetectionSettings, threshold: float | Mapping[str, float], classes: tuple[str, ...]
) -> DetectionSettings:
    """Fix the thresholds of the classes that are named, and let their `min_score` follow."""
    new = _with_value(old, "threshold", threshold, classes)
    min_score = lowered_min_score(old, new.by_class("threshold", classes), classes)
    new = replace(new, min_score=dict(zip(classes, min_score.tolist(), strict=True)))
    fixed = dict.fromkeys(threshold, "off") if isinstance(threshold, Mapping) else "off"
    return _with_value(new, "adaptive", fixed, classes)


def _with_value(
    settings: DetectionSettings, name: str, value: Any, classes: tuple[str, ...]
) -> DetectionSettings:
    if name not in (known := DetectionOptions.__annotations__):
        raise UsageError(f"unknown option {name!r}; {suggest(name, known)}")
    option = option_name(name)
    if isinstance(value, Mapping):
        if unknown := [label for label in value if label not in ("*", *classes)]:
            raise UsageError(
                f"{option}: unknown class {unknown[0]!r}; {suggest(unknown[0], classes)}"
            )
        stored = dict(zip(classes, settings.by_class(name, classes).tolist(), strict=True))
        value = dict(value) if "*" in value else stored | dict(value)
    try:
        plain = msgspec.to_builtins({name: value}, enc_hook=float)
        checked = msgspec.convert(plain, DetectionSettings)
    except msgspec.ValidationError as error:
        raise UsageError(f"{option}: {str(error).partition(' - at')[0].lower()}") from error
    return replace(settings, **{name: getattr(checked, name)})
