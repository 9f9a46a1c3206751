"""The options that `evaluate` and `compare` share, and how both print their results."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from sedtool.cli.label_options import Checked
from sedtool.cli.options import Json, Output, Overwrite, Seed, flag, option, option_group
from sedtool.core.errors import UsageError

METRICS = (
    "segment, event, intersection, psds1, psds2, psds, auc, best-f, tags, seld, dcase2019, "
    "dcase2022 or dcase2024. Repeat for several."
)

Number = float | None


_INPUTS = "What is scored"
_input = partial(option, panel=_INPUTS)
_setting = partial(option, panel="Metrics", shown_default=False)
_setting_flag = partial(flag, panel="Metrics")


def _parse(
    metrics: Annotated[
        list[str] | None,
        option(
            "NAME",
            METRICS,
            names=["--metric"],
            shown_default="segment and event, and seld or tags where the labels have them",
        ),
    ] = None,
    seed: Seed = 0,
    json: Json = False,
    format: Annotated[
        str | None,
        option(
            "NAME",
            "How to print the scores: text, json, markdown, csv or latex.",
            shown_default="by the extension of -o",
        ),
    ] = None,
    output: Output = None,
    force: Overwrite = False,
    reference: Annotated[
        Path | None, _input("PATH", "Labels: a file, a folder, or a data set's root.")
    ] = None,
    checked: Checked = None,
    durations: Annotated[
        Path | None, _input("TABLE", "Each recording's length: columns filename, duration.")
    ] = None,
    classes: Annotated[
        str | None,
        _input("A,B|FILE", "The full list of classes. Its order gives class numbers their names."),
    ] = None,
    fold: Annotated[int | None, _input("K", "Score only the recordings of this fold.")] = None,
    run: Annotated[int | None, _input("K", "Score only this one of several repeated runs.")] = None,
    allow_seen: Annotated[
        bool,
        flag("--allow-seen", "Also score recordings seen in training.", panel=_INPUTS),
    ] = False,
    segment: Annotated[
        Number, _setting("SECONDS", "Length of a segment.", shown_default="1")
    ] = None,
    collar: Annotated[
        Number, _setting("SECONDS", "How far an onset or offset may be off.", shown_default="0.2")
    ] = None,
    offset_rate: Annotated[
        Number,
        _setting(
            "SHARE",
            "An offset may also be off by this share of the event's length.",
            shown_default="0.5",
        ),
    ] = None,
    onset_only: Annotated[
        bool, _setting_flag("--onset-only", "Match events by their onsets alone.")
    ] = False,
    matching: Annotated[
        str | None,
        _setting("NAME", "How events are paired: optimal or greedy.", shown_default="optimal"),
    ] = None,
    empty_precision: Annotated[
        Number,
        _setting(
            "0|1", "The precision of a class that is never detected.", shown_default="undefined"
        ),
    ] = None,
    dtc: Annotated[
        Number,
        _setting("SHARE", "Share of a detection that references must cover for it to be correct."),
    ] = None,
    gtc: Annotated[
        Number,
        _setting("SHARE", "Share of a reference that correct detections must cover for a hit."),
    ] = None,
    cttc: Annotated[
        Number,
        _setting("SHARE", "Share of a false alarm that another class must cover to cross-trigger."),
    ] = None,
    alpha_ct: Annotated[Number, _setting("COST", "How much PSDS penalises cross-triggers.")] = None,
    alpha_st: Annotated[
        Number, _setting("COST", "How much PSDS penalises differences between classes.")
    ] = None,
    max_efpr: Annotated[
        Number,
        _setting(
            "PER_HOUR", "False alarms per hour at which the PSDS curve ends.", shown_default="100"
        ),
    ] = None,
    max_fpr: Annotated[
        Number,
        _setting("SHARE", "False-positive rate at which the ROC curve ends.", shown_default="1"),
    ] = None,
    max_angle: Annotated[
        Number,
        _setting("DEGREES", "How far a hit may be off in dcase2022 and 2024.", shown_default="20"),
    ] = None,
    ignore_distance: Annotated[
        bool, _setting_flag("--ignore-distance", "Score dcase2024 on directions alone.")
    ] = False,
) -> dict[str, Any]:
    options = dict(locals())
    if options.pop("json"):
        if format not in (None, "json"):
            raise UsageError(f"--json and --format {format} exclude each other; give one of them")
        options["format"] = "json"
    return options


with_scoring_options = option_group("options", _parse)


def print_results(stage: Callable[..., Any], *systems: Any, **options: Any) -> None:
    """Run the stage. What it has not saved to -o goes to stdout."""
    from sedtool.reporting.score_formats import FORMATS

    results = stage(*systems, **options)
    if options["output"] is None:
        sys.stdout.write(FORMATS[options["format"] or "text"](results))
