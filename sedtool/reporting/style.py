"""The look that all figures share, and how they become bytes."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from sedtool.core.errors import UsageError
from sedtool.core.paths import Source

INK, MUTED, RULE, BAND = "#1f2933", "#66727f", "#d5dbe1", "#f4f6f8"
# Told apart by lightness too, for readers who cannot tell red from green.
REFERENCE, MISSED, DETECTED, FALSE = "#3e4c59", "#f0a800", "#2680c2", "#d92d4b"
PROBABILITY = "#a9d1ee"
CLASS_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#6f4cb8", "#8c6d31"),
    *("#7a8b00", "#525252", "#b3004f", "#00b5ad", "#ff8f87", "#1b3a73", "#a6c84c", "#b59be0"),
)
LONGEST_NAME = 28
SUFFIXES = (".png", ".svg", ".pdf")

SETTINGS = {
    "font.size": 8.5,
    "text.parse_math": False,  # A label with two dollar signs is no formula.
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sedtool",
    "pdf.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    """Our settings in place of the user's, which could move what the report's buttons cover."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(SETTINGS)  # type: ignore[arg-type]
        # SVG leaves its text to the viewer's fonts, which know more scripts than matplotlib's.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def figure_format(path: Source) -> str:
    """The format that a figure's file name asks for, such as "png"."""
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise UsageError(f"{path}: has no known format; end the name in {', '.join(SUFFIXES)}")
    return suffix.removeprefix(".")


def encode(figure: Figure, format: str, **options: object) -> bytes:
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    figure.savefig(buffer, format=format, metadata=undated.get(format), **options)  # type: ignore[arg-type]
    return buffer.getvalue()


def shortened(name: str, longest: int = LONGEST_NAME) -> str:
    """A name that fits, without the control characters that XML forbids."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    half = (longest - 1) // 2
    return name if len(name) <= longest else f"{name[:half]}…{name[-half:]}"


def clock(seconds: float, decimals: int = 0) -> str:
    """m:ss, or h:mm:ss from an hour on."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    lead = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{lead}:{rest:0{3 + decimals if decimals else 2}.{decimals}f}"
