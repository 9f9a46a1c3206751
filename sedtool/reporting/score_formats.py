"""Scores as text: aligned for a terminal, or as JSON, Markdown, CSV or LaTeX."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from sedtool.core.errors import choose
from sedtool.core.paths import Source
from sedtool.core.wording import option_name
from sedtool.io.annotations.sheet import escape_formula
from sedtool.io.writer.outputs import OutputFile

ByMetric = Mapping[str, Mapping[str, Any]]

# The scores that a table shows, in this order, with their headings and decimals.
COLUMNS = {
    "psds": ("PSDS", 3),
    "f_measure": ("F", 3),
    "precision": ("precision", 3),
    "recall": ("recall", 3),
    "error_rate": ("error rate", 3),
    "false_alarms_per_hour": ("false alarms/h", 1),
    "auroc": ("ROC area", 3),
    "average_precision": ("PR area", 3),
    "threshold": ("threshold", 3),
    "doa_error": ("DOA error", 1),
    "frame_recall": ("frame recall", 3),
    "localization_error": ("loc. error", 1),
    "localization_recall": ("loc. recall", 3),
    "relative_distance_error": ("rel. distance error", 3),
    "seld_score": ("SELD score", 3),
}
_BY_SUFFIX = {".json": "json", ".md": "markdown", ".csv": "csv", ".tex": "latex"}


@dataclass(frozen=True)
class ScoreCell:
    value: float | None
    std: float | None = None
    low: float | None = None
    high: float | None = None

    def text(self, decimals: int, sign: str = "") -> str:
        if self.value is None:
            return "-"
        text = f"{self.value:{sign}z.{decimals}f}"
        if self.std is not None:
            text += f" ± {self.std:.{decimals}f}"
        if self.low is not None:
            text += f" [{self.low:{sign}z.{decimals}f}, {self.high:{sign}z.{decimals}f}]"
        return text


@dataclass(frozen=True)
class ScoreRow:
    scope: str  # all, micro, macro, fold or class
    name: str
    system: str  # A, B or B - A in a comparison
    cells: dict[str, ScoreCell]

    @property
    def title(self) -> str:
        part = self.name if self.scope == "class" else f"{self.scope} {self.name}".strip()
        return f"{part}: {self.system}" if self.system else part


def score_saver(
    output: Source | None, format: str | None, *, kind: str, inputs: Iterable[Source], force: bool
) -> Callable[[ByMetric], None]:
    """A function that saves scores to `output`, if given. A bad name or format is refused now."""
    implied = _BY_SUFFIX.get(Path(output or "").suffix.lower(), "text")
    formatted = choose(FORMATS, format or implied, "format")
    file = OutputFile(output, kind, inputs=inputs, force=force) if output else None

    def save(results: ByMetric) -> None:
        if file:
            with file.text() as stream:
                stream.write(formatted(results))

    return save


def _rows(result: Mapping[str, Any]) -> list[ScoreRow]:
    if "difference" in result:
        sides = [
            _parts(result["a"], "A"),
            _parts(result["b"], "B"),
            _parts(result["difference"], "B - A", intervals=result["interval"]),
        ]
        return [row for rows in zip(*sides, strict=True) for row in rows]
    rows = list(_parts(result, spreads=result.get("std"), intervals=result.get("interval")))
    overall = [row for row in rows if row.scope != "class"]
    folds = []
    for fold, scores in result.get("folds", {}).items():
        first = next(_parts(scores, spreads=scores.get("std")))
        name = fold if first.scope == "all" else f"{fold} ({first.scope})"
        folds.append(ScoreRow("fold", name, "", first.cells))
    return [*overall, *folds, *rows[len(overall) :]]


def _parts(
    scores: Any, system: str = "", spreads: Any = None, intervals: Any = None
) -> Iterator[ScoreRow]:
    overall = [(scope, "", [scope]) for scope in ("micro", "macro") if scope in scores]
    classes = [("class", name, ["classes", name]) for name in scores.get("classes", ())]
    for scope, name, path in [*(overall or [("all", "", [])]), *classes]:
        figures, spread, interval = scores, spreads or {}, intervals or {}
        for key in path:
            figures, spread, interval = figures[key], spread.get(key, {}), interval.get(key, {})
        cells = {
            figure: ScoreCell(figures[figure], spread.get(figure), *interval.get(figure, ()))
            for figure in COLUMNS
            if figure in figures
        }
        yield ScoreRow(scope, name, system, cells)


def _grid(metric: str, result: Mapping[str, Any]) -> list[list[str]]:
    """A header and the rows. Comparisons show the overall figures; JSON and CSV have the rest."""
    rows = [row for row in _rows(result) if not (row.system and row.scope == "class")]
    empty = ScoreCell(None)
    shown = [f for f in COLUMNS if any(row.cells.get(f, empty).value is not None for row in rows)]
    grid = [[metric, *(COLUMNS[figure][0] for figure in shown)]]
    for row in rows:
        sign = "+" if row.system == "B - A" else ""
        cells = [row.cells.get(figure, empty).text(COLUMNS[figure][1], sign) for figure in shown]
        grid.append(["".join(c if c.isprintable() else " " for c in row.title), *cells])
    return grid


def _notes(result: Mapping[str, Any]) -> list[str]:
    facts = ["1 recording" if result["recordings"] == 1 else f"{result['recordings']} recordings"]
    flags = [
        option_name(name) + ("" if value is True else f" {value}".removesuffix(".0"))
        for name, value in result["settings"].items()
        if value is not None and value is not False
    ]
    facts += [" ".join(flags)] if flags else []
    sides = [result[side] for side in ("a", "b") if side in result] or [result]
    if "thresholds" in sides[0]:
        facts.append("thresholds: " + " and ".join(side["thresholds"] for side in sides))
    if "runs" in result:
        facts.append(f"mean ± standard deviation of {len(result['runs'])} runs")
    if "interval" in result:
        facts.append(f"95% intervals from {result['resamples']} resamples")
    notes = ["; ".join(facts) + "."]
    if result.get("partly_checked"):
        notes.append("Only checked time is scored, and nothing that is marked unsure.")
    if result["seen"]:
        notes.append(f"Not a test score: the model has seen {result['seen']} of the recordings.")
    if result["validated_on_test"]:
        notes.append("Optimistic: the stopping epoch was chosen on the test fold (validate=test).")
    return notes


def _aligned(grid: list[list[str]]) -> list[list[str]]:
    first, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
    return [[title.ljust(first), *map(str.rjust, cells, widths)] for title, *cells in grid]


def _text(grid: list[list[str]], notes: list[str]) -> list[str]:
    header, *rows = ("   ".join(row) for row in _aligned(grid))
    return [header, "-" * len(header), *rows, *notes]


def _markdown(grid: list[list[str]], notes: list[str]) -> list[str]:
    for row in grid:
        row[0] = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", row[0])
    header, *rows = _aligned(grid)
    rule = [":" + "-" * (len(header[0]) - 1), *("-" * (len(cell) - 1) + ":" for cell in header[1:])]
    return [*(f"| {' | '.join(row)} |" for row in (header, rule, *rows)), "", " ".join(notes)]


_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # After \\ they would be arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)


def _latex(grid: list[list[str]], notes: list[str]) -> list[str]:
    escaped = [[cell.translate(_LATEX) for cell in row] for row in grid]
    header, *rows = (" & ".join(row) + r" \\" for row in _aligned(escaped))
    opening = rf"\begin{{tabular}}{{l{'r' * (len(grid[0]) - 1)}}}"
    table = [opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    caption = rf"\caption{{{' '.join(notes).translate(_LATEX).replace('--', '-{}-')}}}"
    return [r"\begin{table}", r"\centering", caption, *table, r"\end{table}"]


def _tables(lines: Callable[[list[list[str]], list[str]], list[str]]) -> Callable[[ByMetric], str]:
    def write(results: ByMetric) -> str:
        tables = (
            lines(_grid(metric, result), _notes(result)) for metric, result in results.items()
        )
        return "\n\n".join(map("\n".join, tables)) + "\n"

    return write


def _csv(results: ByMetric) -> str:
    """The results with one number in each row, at full precision."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    marks = "seen", "validated_on_test"
    writer.writerow(
        ["metric", "scope", "name", "system", "figure", *ScoreCell.__annotations__, *marks]
    )
    for metric, result in results.items():
        for row in _rows(result):
            place = metric, row.scope, escape_formula(row.name), row.system
            for figure, cell in row.cells.items():
                writer.writerow([*place, figure, *astuple(cell), *(result[key] for key in marks)])
    return text.getvalue()


FORMATS: dict[str, Callable[[ByMetric], str]] = {
    "text": _tables(_text),
    "json": lambda results: json.dumps(results, indent=2, allow_nan=False) + "\n",
    "markdown": _tables(_markdown),
    "csv": _csv,
    "latex": _tables(_latex),
}
