"""The figure of an excerpt: spectrogram, a lane per class, and directions, on one time axis.

Sizes are in units of 0.01 inch, counted from the top left, so that the report can lay buttons over
the events.
"""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from sedtool.core.events import EventTable, FrameTable
from sedtool.reporting import style
from sedtool.reporting.excerpt import Excerpt
from sedtool.reporting.spectrogram import COLOUR_MAP, Spectrogram

WIDTH, RIGHT, GAP, AXIS, HEADING = 1100, 22, 8, 26, 32
SPECTROGRAM, BAR, CURVE = 170, 10, 20
ANGLES = {"azimuth": (84, 180), "elevation": (52, 90)}  # height, and the largest value
THINNEST_BAR = 1.5
MAX_MARKS = 10_000
TICK_SECONDS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30]
TICK_SECONDS += [60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 240, 720, 1440)]


@dataclass(frozen=True)
class TimelineLayout:
    """The layout of an excerpt's figure. `with_text` adds a heading and the classes' names."""

    excerpt: Excerpt
    with_text: bool = True

    @property
    def names(self) -> list[str]:
        return [style.shortened(self.excerpt.reference.classes[c]) for c in self.excerpt.lanes]

    @property
    def left(self) -> float:
        longest = max(len(style.shortened(name)) for name in ("", *self.excerpt.reference.classes))
        return max(76, 26 + 7 * longest)

    @property
    def lanes_top(self) -> float:
        return GAP + HEADING * self.with_text + (SPECTROGRAM + GAP) * bool(self.excerpt.spectrogram)

    @property
    def lane_height(self) -> float:
        return 9 + (BAR + 1) * (1 + self.excerpt.annotated) + CURVE * bool(self.excerpt.curves)

    @property
    def lanes_height(self) -> float:
        return max(len(self.excerpt.lanes), 1) * self.lane_height

    @property
    def axis_top(self) -> float:
        directions = sum(ANGLES[angle][0] + 2 * GAP for angle in self.excerpt.angles)
        return self.lanes_top + self.lanes_height + directions

    @property
    def height(self) -> float:
        return self.axis_top + AXIS

    @property
    def thinnest(self) -> float:
        """The shortest length in seconds at which a mark is visible."""
        return THINNEST_BAR * (self.excerpt.stop - self.excerpt.start) / WIDTH

    def x(self, seconds: np.ndarray) -> np.ndarray:
        share = (seconds - self.excerpt.start) / (self.excerpt.stop - self.excerpt.start)
        return self.left + np.clip(share, 0, 1) * (WIDTH - self.left - RIGHT)

    def bars(self, *, detected: bool) -> tuple[EventTable, np.ndarray, np.ndarray]:
        """The events of one side that have a lane, whether each is wrong, and its bar's top."""
        shown = self.excerpt
        events, wrong = (
            (shown.detected, shown.false) if detected else (shown.reference, shown.missed)
        )
        kept = np.isin(events.label, shown.lanes)
        lane = np.searchsorted(shown.lanes, events.label[kept])
        top = self.lanes_top + lane * self.lane_height + 4
        return events.rows(kept), wrong[kept], top + (BAR + 1) * (detected and shown.annotated)

    def colour(self, lane: int) -> str:
        """A lane's colour, which is the same for a class in all figures if there are enough."""
        enough = len(self.excerpt.reference.classes) <= len(style.CLASS_COLOURS)
        return style.CLASS_COLOURS[self.excerpt.lanes[lane] if enough else lane]


def draw(layout: TimelineLayout) -> Figure:
    """The figure. Call this within `style.styled()`."""
    shown = layout.excerpt
    figure = Figure(figsize=(WIDTH / 100, layout.height / 100))

    def panel(top: float, height: float) -> Axes:
        across = (layout.left / WIDTH, (WIDTH - layout.left - RIGHT) / WIDTH)
        box = (across[0], 1 - (top + height) / layout.height, across[1], height / layout.height)
        return figure.add_axes(box, xlim=(shown.start, shown.stop), xticks=[], yticks=[])

    if shown.spectrogram:
        _spectrogram(panel(layout.lanes_top - SPECTROGRAM - GAP, SPECTROGRAM), shown.spectrogram)
    lowest = panel(layout.lanes_top, layout.lanes_height)
    _lanes(lowest, layout)
    top = layout.lanes_top + layout.lanes_height
    for angle in shown.angles:
        lowest = panel(top + 2 * GAP, ANGLES[angle][0])
        _directions(lowest, layout, angle)
        top += ANGLES[angle][0] + 2 * GAP

    step = next((s for s in TICK_SECONDS if (shown.stop - shown.start) / s <= 12), 864_000)
    ticks = step * np.arange(math.ceil(shown.start / step), math.floor(shown.stop / step) + 1)
    decimals = max(0, math.ceil(-math.log10(step)))
    lowest.set_xticks(ticks, [style.clock(tick, decimals) for tick in ticks.tolist()])
    if layout.with_text:
        _heading(figure, layout)
    return figure


def _spectrogram(axes: Axes, picture: Spectrogram) -> None:
    floor, peak = np.percentile(picture.decibels[::2, ::4], [30, 99.9])
    floor = np.clip(floor, peak - 70, peak - 25)
    axes.imshow(
        picture.decibels,
        cmap=COLOUR_MAP,
        vmin=floor,
        vmax=peak,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        interpolation_stage="data",
        extent=(picture.start, picture.stop, 0, 1),
    )
    hertz = np.array([n * 10**power for power in range(1, 6) for n in (1, 2, 5)])
    hertz = hertz[(picture.height(hertz) > 0.12) & (picture.height(hertz) < 0.98)]
    axes.set_yticks(picture.height(hertz), [f"{value / 1000:g} kHz" for value in hertz])
    axes.spines[:].set_visible(False)


def _lanes(axes: Axes, layout: TimelineLayout) -> None:
    shown, height = layout.excerpt, layout.lane_height
    axes.set_ylim(layout.lanes_top + layout.lanes_height, layout.lanes_top)
    axes.spines["left"].set_visible(False)
    tops = layout.lanes_top + height * np.arange(len(shown.lanes))
    _boxes(axes, shown.start, shown.stop, tops[::2], height, style.BAND)

    for detected, colours in enumerate(
        [(style.REFERENCE, style.MISSED), (style.DETECTED, style.FALSE)]
    ):
        events, wrong, top = layout.bars(detected=bool(detected))
        offset = np.maximum(events.offset, events.onset + layout.thinnest)
        for which, colour in zip((~wrong, wrong), colours, strict=True):
            _boxes(axes, events.onset[which], offset[which], top[which], BAR, colour)

    if curves := shown.curves:
        times = curves.edges.repeat(2)[1:-1]
        for label, base in zip(shown.lanes, tops + height - 4, strict=True):
            if not np.isnan(curves.thresholds[0, label]):
                level = base - (CURVE - 1) * curves.probabilities[:, label].repeat(2)
                axes.fill_between(times, base, level, color=style.PROBABILITY, linewidth=0)
                limit = base - (CURVE - 1) * curves.thresholds[:, label].repeat(2)
                axes.plot(times, limit, color=style.MUTED, linewidth=0.5, dashes=(4, 4))

    beside = axes.get_yaxis_transform()
    for lane, (name, middle) in enumerate(zip(layout.names, tops + height / 2, strict=True)):
        if layout.with_text:
            axes.text(-0.017, middle, name, transform=beside, ha="right", va="center_baseline")
        if shown.angles:
            dot = {"color": layout.colour(lane), "markersize": 5, "clip_on": False}
            axes.plot(-0.008, middle, "o", transform=beside, **dot)  # type: ignore[arg-type]
    if not shown.lanes:
        centred = {"ha": "center", "va": "center", "color": style.MUTED}
        axes.text(0.5, 0.5, "no events", centred, transform=axes.transAxes)


def _boxes(
    axes: Axes, left: ArrayLike, right: ArrayLike, top: np.ndarray, height: float, colour: str
) -> None:
    corners = np.broadcast_arrays(left, top, right, top, right, top + height, left, top + height)
    boxes = np.stack(corners, axis=1).reshape(-1, 4, 2)
    axes.add_collection(PolyCollection(boxes, color=colour, linewidth=0), autolim=False)  # type: ignore[arg-type]


def _directions(axes: Axes, layout: TimelineLayout, angle: str) -> None:
    shown, limit = layout.excerpt, ANGLES[angle][1]
    ticks = [-limit, 0, limit] if limit == 90 else [-180, -90, 0, 90, 180]
    axes.set_ylim(-1.08 * limit, 1.08 * limit)
    axes.set_yticks(ticks, [f"{tick}°" for tick in ticks])
    axes.set_ylabel(angle)
    axes.grid(axis="y")

    colours = np.array([layout.colour(lane) for lane in range(len(shown.lanes))])
    for side, (width, alpha) in zip(shown.directions, [(6, 0.3), (1.5, 1)], strict=True):
        rows = side.rows(np.isin(side.label, shown.lanes))
        if not len(rows) or getattr(rows, angle) is None:
            continue
        if isinstance(rows, FrameTable):
            rows = rows.rows(slice(None, None, math.ceil(len(rows) / MAX_MARKS)))
            times = [rows.frame * float(rows.hop), (rows.frame + 1) * float(rows.hop)]
        else:
            times = [rows.onset, rows.offset]
        times[1] = np.maximum(times[1], times[0] + layout.thinnest)
        degrees = (getattr(rows, angle) + 180) % 360 - 180
        marks = np.stack([times[0], degrees, times[1], degrees], axis=1).reshape(-1, 2, 2)
        colour = to_rgba_array(colours)[np.searchsorted(shown.lanes, rows.label), :3]
        # Paler instead of translucent, or overlapping frames would show as stripes.
        lines = LineCollection(list(marks), colors=1 - alpha * (1 - colour), linewidths=width)
        lines.set_antialiased(False)
        axes.add_collection(lines, autolim=False)


def _heading(figure: Figure, layout: TimelineLayout) -> None:
    shown, middle = layout.excerpt, 1 - (GAP + HEADING / 2 - 3) / layout.height
    more = f"  ({shown.hidden} more classes not shown)" if shown.hidden else ""
    title = style.shortened(shown.name, 24 if more else 46) + more
    figure.text(layout.left / WIDTH, middle, title, weight="bold", va="center")
    keys = [
        (shown.annotated, Patch(color=style.REFERENCE, label="reference")),
        (shown.missed.any(), Patch(color=style.MISSED, label="missed")),
        (True, Patch(color=style.DETECTED, label="detected")),
        (shown.false.any(), Patch(color=style.FALSE, label="false alarm")),
        (shown.curves, Patch(color=style.PROBABILITY, label="probability")),
        (shown.curves, Line2D([], [], color=style.MUTED, lw=0.8, ls="--", label="threshold")),
    ]
    figure.legend(
        handles=[handle for needed, handle in keys if needed],
        loc="center right",
        bbox_to_anchor=(1 - RIGHT / WIDTH, middle),
        ncols=len(keys),
        borderaxespad=0,
        borderpad=0,
        handlelength=1.2,
        handletextpad=0.5,
        columnspacing=1.1,
    )
