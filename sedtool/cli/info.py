import json as json_text
from typing import Any

import sedtool
from sedtool.cli.options import Json, Output, Paths, given_or_piped, text_output
from sedtool.io.atomic import protect_inputs

NAMES_SHOWN = 20


def info(paths: Paths = None, json: Json = False, output: Output = None) -> None:
    """Show what a features, model or probabilities file holds, and how it was made.

    Example: sedtool info birds.h5
    """
    paths = given_or_piped(paths)
    protect_inputs(output, paths)
    described = [{"path": str(path)} | sedtool.info(path) for path in paths]
    with text_output(output) as stream:
        for facts in described:
            lines = [json_text.dumps(facts)] if json else [*_lines(facts), ""]
            print(*lines, sep="\n", file=stream)


def _lines(facts: dict[str, Any]) -> list[str]:
    lines = []
    for key, value in facts.items():
        rows = (
            value if value and isinstance(value, list) and isinstance(value[0], dict) else [value]
        )
        for number, row in enumerate(rows):
            if row not in (None, [], {}):
                lines.append(f"{'' if number else key.replace('_', ' '):<18} {_text(row)}")
    return lines


def _text(value: Any) -> str:
    if isinstance(value, dict):
        # Histories and other nested tables are too long for this view; --json has them.
        flat = {k: v for k, v in value.items() if k not in ("history", "detection", "priors")}
        shown = {key: own for key, own in flat.items() if own not in (None, [], {})}
        return ", ".join(
            f"{key} {_text(own)}" if not isinstance(own, dict) else f"{key} ({_text(own)})"
            for key, own in shown.items()
        )
    if isinstance(value, list):
        more = f" and {len(value) - NAMES_SHOWN} more" * (len(value) > NAMES_SHOWN)
        return "[" + ", ".join(map(_text, value[:NAMES_SHOWN])) + more + "]"
    return f"{value:g}" if isinstance(value, float) else str(value)
