"""The text that `sedtool info` prints: a stored file's facts, in units that people use."""

import textwrap
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from sedtool.core.wording import counted

Facts = dict[str, Any]
Section = tuple[str, list[str]]

NAMES_SHOWN, CLASSES_SHOWN = 20, 200
TITLE_WIDTH, LINE_WIDTH = 14, 100


def describe_file(facts: Facts) -> str:
    """Return the facts that `sedtool.info` gives, with their `path`, as lines for a person."""
    by_kind = {"features": _features_file, "model": _model, "probabilities": _probabilities}
    made = dict(facts["provenance"])
    maker = f"sedtool {made.pop('version', '')} {made.pop('command', '')}".strip()
    sections = [
        *by_kind[facts["kind"]](facts),
        ("made by", [maker, *(f"{key}: {_text(value)}" for key, value in made.items() if value)]),
        ("digest", [facts["digest"]]),
    ]
    lines = [f"{facts['path']}: {facts['kind']} file, format {facts['format_version']}"]
    for title, rows in sections:
        for number, row in enumerate(rows):
            lines += textwrap.wrap(
                row,
                LINE_WIDTH,
                initial_indent=f"  {'' if number else title}".ljust(TITLE_WIDTH),
                subsequent_indent=" " * (TITLE_WIDTH + 2),
                break_long_words=False,
                break_on_hyphens=False,
            )
    return "\n".join(lines)


def _features_file(facts: Facts) -> Iterator[Section]:
    yield from _recordings(facts)
    yield from _features(facts["features"])


def _model(facts: Facts) -> Iterator[Section]:
    members = facts["members"]
    yield "classes", [_text(facts["classes"], most=CLASSES_SHOWN)]
    yield from _features(facts["features"])
    yield "members", [_member(number, member) for number, member in enumerate(members, 1)]
    recipes = (_settings(member["recipe"]) for member in members)
    yield "recipe", list(dict.fromkeys(recipes))
    stored = [facts["detection"]] if facts["detection"] else [m["detection"] for m in members]
    shown = ("threshold", "median", "max_gap", "min_duration", "min_score")
    detection = (_settings({key: each[key] for key in shown if key in each}) for each in stored)
    yield "detection", list(dict.fromkeys(detection))


def _probabilities(facts: Facts) -> Iterator[Section]:
    yield "classes", [_text(facts["classes"], most=CLASSES_SHOWN)]
    yield "frames", [f"one every {_milliseconds(facts['hop'])}"]
    yield "tracks", [f"{t['output']} (run {t['run']}, role {t['role']})" for t in facts["tracks"]]
    yield from _recordings(facts)
    if facts["seen"]:
        yield "seen", [f"{_text(facts['seen'])} (the model trained or validated on them)"]
    if facts["left_out"]:
        yield "left out", [f"{_text(facts['left_out'])} (every member had seen them)"]
    if facts["validated_on_test"]:
        yield "caution", ["the epoch was chosen on the test fold, so scores are optimistic"]


def _features(settings: Facts) -> Iterator[Section]:
    rate, channels = settings["rate"], settings["channels"]
    shape = f"{counted(settings['bands'], 'band')} x {counted(settings['planes'], 'plane')}"
    rows = [f"{settings['name']}: {shape}, every {_milliseconds(settings['hop'])}"]
    if rate and settings["windows"]:
        windows = " and ".join(_milliseconds(Fraction(size, rate)) for size in settings["windows"])
        rows.append(f"{settings['low']:g} to {settings['high']:g} Hz, from windows of {windows}")
    yield "features", rows
    if rate:
        layout = counted(channels, "channel") if channels else "any channels, mixed down to one"
        array = f", {settings['array']} array" if settings["array"] else ""
        yield "audio", [f"{rate} Hz, {layout}{array}"]
    if encoder := settings.get("encoder"):
        card = encoder["card"]
        values = f"{encoder['size']:,} values every {_milliseconds(str(card['embedding']['hop']))}"
        place = [f"sha256 {encoder['checksum']}", f"from {encoder['source']}"]
        yield "encoder", [f"{card['name']}: {values}", f"licence {card['licence']}", *place]


def _recordings(facts: Facts) -> Iterator[Section]:
    total = f"{facts['recordings']:,} ({_duration(facts['seconds'])})"
    partly = f", {facts['partly_checked']:,} only in part" if facts["partly_checked"] else ""
    yield "recordings", [f"{total}, of which {facts['annotated']:,} annotated{partly}"]
    yield "tags", [f"{tag}: {counted(size, 'recording')}" for tag, size in facts["tags"].items()]
    folds = sorted(facts["folds"].items(), key=lambda item: int(item[0]))
    yield "folds", [f"fold {fold}: {counted(size, 'recording')}" for fold, size in folds]
    labels = [
        f"{row['class']}: {counted(row['events'], 'event')}, {_duration(row['seconds'])}"
        for row in facts["labels"]
    ]
    yield "labels", [*labels, "with directions"] if facts["directions"] else labels


def _member(number: int, member: Facts) -> str:
    parts = [f"{number}: {member['recipe'].get('network', 'network')} ({member['role']})"]
    if member["fold"] is not None:
        parts.append(f"test fold {member['fold']}")
    parts += [f"run {member['run']}", counted(member["parameters"], "parameter")]
    parts.append(f"trained on {counted(member['trained_on'], 'recording')}")
    if member["validated_on"]:
        parts.append(f"validated on {member['validated_on']:,}")
    parts.append(f"epoch {member['kept_epoch']} of {len(member['history'])}")
    if member["weight"] != 1:
        parts.append(f"weight {member['weight']:.3g}")
    if "encoder_weight" in member:
        parts.append(f"encoder's weight {member['encoder_weight']:.2g}")
    if member.get("evaluation_only"):
        parts.append("held-out score only")
    return ", ".join(parts)


def _settings(values: Facts) -> str:
    return " ".join(
        f"{key}={_text(value, ',')}" for key, value in values.items() if value not in (None, [], {})
    )


def _text(value: Any, separator: str = ", ", *, most: int = NAMES_SHOWN) -> str:
    if isinstance(value, dict):
        return separator.join(f"{key}:{_text(item, separator)}" for key, item in value.items())
    if isinstance(value, Sequence) and not isinstance(value, str):
        shown = separator.join(_text(item, separator) for item in value[:most])
        return f"{shown} and {len(value) - most} more" if value[most:] else shown
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def _milliseconds(seconds: str | Fraction) -> str:
    return f"{float(Fraction(seconds)) * 1000:.4g} ms"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
