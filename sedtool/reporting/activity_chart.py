"""A picture of each class's events by hour and date."""

import logging

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DayLocator, date2num
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sedtool.core.errors import InputError
from sedtool.reporting import style
from sedtool.reporting.groupings import HOUR

log = logging.getLogger(__name__)

MAX_PANELS, MAX_DAYS = 12, 4000
SILENT = "#e9eef3"


def activity_chart(hours: pd.DataFrame, *, nights: bool) -> Figure:
    """A panel for each class, and each site if there is that column, from a summary by hour.

    With `nights`, a date runs from noon to noon. Call it within `style.styled()`.
    """
    if hours.empty or hours["recorded_seconds"].isna().any():
        raise InputError("the picture needs the recorded time; give --audio or --durations")
    first_hour = 12 if nights else 0
    since_1970 = np.array(hours["hour"], "datetime64[m]").astype(np.int64) // 60 - first_hour
    day, hour = np.divmod(since_1970, 24)
    first_day, days = np.datetime64(int(day.min()), "D"), int(np.ptp(day)) + 1
    if days > MAX_DAYS:
        raise InputError(
            f"the recordings span {days} days from {first_day}, and the picture has room for "
            f"{MAX_DAYS}; leave out those of a recorder whose clock was not set"
        )
    rate = hours["count"] / hours["recorded_seconds"] * HOUR
    hours = hours.assign(column=day - day.min(), row=hour, rate=rate)
    panels = hours.groupby([name for name in ("event_label", "site") if name in hours])
    busiest = sorted(panels, key=lambda panel: -panel[1]["count"].sum())[:MAX_PANELS]
    if len(busiest) < len(panels):
        log.info("the picture shows the %d busiest of %d panels", MAX_PANELS, len(panels))

    columns = 1 if len(busiest) < 3 else 2 if days > 40 or len(busiest) < 5 else 3
    rows = -(-len(busiest) // columns)
    figure = Figure(figsize=(5 + 2.6 * columns, 0.6 + 2.5 * rows), layout="constrained")
    # The panels of a class share their colours, so that sites can be compared.
    # Hours with little recorded time have extreme rates, so they do not set the scale.
    usual = hours[hours["recorded_seconds"] >= hours["recorded_seconds"].median() / 2]
    highest = usual.groupby("event_label")["rate"].max().clip(lower=1)
    for number, (key, panel_hours) in enumerate(
        sorted(busiest, key=lambda panel: panel[0]), start=1
    ):
        axes = figure.add_subplot(rows, columns, number)
        rates = np.full((24, days), np.nan)
        rates[panel_hours["row"], panel_hours["column"]] = panel_hours["rate"]
        _draw_panel(axes, rates, first_day, first_hour, highest[str(key[0])])
        title = " at ".join(style.shortened(str(name)) for name in key) or "no class"
        axes.set_title(f"{title} ({panel_hours['count'].sum():,})", loc="left", size=9.5)
    kinds = [Patch(fc=SILENT), Patch(fc="white", ec=style.RULE, hatch="////")]
    figure.legend(kinds, ["no events", "not recorded"], loc="outside lower right", ncols=2)
    return figure


def _draw_panel(
    axes: Axes, rates: np.ndarray, first_day: np.datetime64, first_hour: int, highest: float
) -> None:
    """Draw events per hour, which are (24 hours, days) with NaN where nothing was recorded."""
    colours = LinearSegmentedColormap.from_list("", mpl.colormaps["YlGnBu"](np.linspace(0.2, 1)))
    left, days = date2num(first_day) - 0.5, rates.shape[1]
    axes.patch.set(hatch="////", edgecolor=style.RULE)
    image = axes.imshow(
        np.where(rates == 0, -1, rates),
        cmap=colours.with_extremes(under=SILENT),
        norm=PowerNorm(0.5, 0, highest),
        aspect="auto",
        interpolation="none",
        extent=(left, left + days, 24, 0),
    )
    ticks = range(0, 25, 6)
    axes.set_yticks(ticks, [f"{(first_hour + tick) % 24:02}:00" for tick in ticks])
    dates = DayLocator() if days < 6 else AutoDateLocator(minticks=3, maxticks=7)
    axes.xaxis.set(major_locator=dates, major_formatter=ConciseDateFormatter(dates))
    axes.set_xlabel("date of the evening" if first_hour else "date")
    bar = axes.figure.colorbar(image, ax=axes, label="events per hour", pad=0.02)
    bar.outline.set_visible(False)
