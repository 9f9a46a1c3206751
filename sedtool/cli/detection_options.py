"""The options of every command that turns probabilities into events."""

from inspect import Parameter, Signature
from typing import Annotated, Any, get_args

from typer import Option

from sedtool.cli.options import option_group
from sedtool.core.errors import UsageError
from sedtool.detection.options import ByClass, DetectionOptions

PANEL = "Detection (default: the model's settings; CLASS=VALUE sets one class)"

Run = Annotated[int | None, Option(metavar="K", help="Which of several repeated runs to use.")]


def parse_by_class(values: list[str]) -> dict[str, float]:
    """The values by class: ["0.5", "dog=0.3"] gives {"*": 0.5, "dog": 0.3}."""
    table: dict[str, float] = {}
    for text in values:
        label, _, number = text.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            raise UsageError(f"{text!r} is not a number; write 0.5 or CLASS=0.5") from None
        if table.setdefault(label or "*", value) is not value:
            raise UsageError(f"{text!r} is a second value for {label or 'all classes'}; give one")
    return table


def _parameter(name: str, annotation: Any) -> Parameter:
    kind, metavar, text = get_args(annotation)
    option = Option(metavar=metavar, help=text, rich_help_panel=PANEL, show_default=False)
    typed = list[str] | None if kind == ByClass else str | None
    return Parameter(
        name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[typed, option]
    )


def _parse(**values: list[str] | str | None) -> dict[str, Any]:
    given = {name: value for name, value in values.items() if value}
    return {name: parse_by_class(v) if isinstance(v, list) else v for name, v in given.items()}


_parse.__signature__ = Signature(  # type: ignore[attr-defined]
    [_parameter(*option) for option in DetectionOptions.__annotations__.items()]
)
with_detection_options = option_group("detection", _parse)
