"""Precision-recall and training curves. Call them within `style.styled()`."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sedtool.core.system_output import TrainingCurve
from sedtool.reporting import style

MAX_POINTS = 400
TRAINING = {
    "loss": "Training loss",
    "validation_loss": "Validation loss",
    "validation_error_rate": "Validation error rate",
    "validation_doa_error": "Validation direction error (°)",
}


def precision_recall(
    curves: Mapping[str, tuple[np.ndarray, np.ndarray]], points: Mapping[str, tuple[float, float]]
) -> Figure:
    """A chart with each class's curve of (recall, precision), and a dot at the threshold in use."""
    figure = Figure(figsize=(5.3, 3.6), layout="constrained")
    axes = figure.add_subplot(xlim=(0, 1.02), ylim=(0, 1.02), xlabel="recall", ylabel="precision")
    axes.grid()
    lines = []
    for (name, (recall, precision)), colour in zip(
        curves.items(), style.CLASS_COLOURS, strict=False
    ):
        # The first and last point at each level of recall keep the curve's shape.
        turns = np.flatnonzero(np.diff(np.floor(recall * MAX_POINTS), prepend=-1, append=-1))
        kept = np.unique(np.r_[turns - 1, turns].clip(0, len(recall) - 1))
        lines += axes.plot(np.r_[0, recall[kept]], precision[np.r_[0, kept]], color=colour, lw=1.3)
        axes.plot(*points[name], "o", color=colour, ms=5.5, mec="white", mew=0.7, zorder=3)
    names = [style.shortened(name, 20) for name in curves]
    figure.legend(lines, names, loc="outside right upper", handlelength=1.2)
    return figure


def training(curves: Sequence[TrainingCurve]) -> Figure:
    """A chart with a panel for each recorded quantity, and a line for each member of the model."""
    recorded = {key for curve in curves for epoch in curve.history for key in epoch}
    titles = {key: title for key, title in TRAINING.items() if key in recorded}
    figure = Figure(figsize=(11, 2.5), layout="constrained")
    # With several kinds of member, the kinds matter more than the folds.
    by_role = len({curve.role for curve in curves}) > 1
    names = [c.role if by_role or c.fold is None else f"fold {c.fold}" for c in curves]
    lines = {}
    for number, (key, title) in enumerate(titles.items(), start=1):
        axes = figure.add_subplot(1, len(titles), number, xlabel="epoch")
        axes.set_title(title, loc="left", size=9.5)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.grid()
        for curve, name in zip(curves, names, strict=True):
            values = np.array([epoch.get(key) for epoch in curve.history], dtype=float)
            epochs = np.flatnonzero(np.isfinite(values))
            colour = style.CLASS_COLOURS[sorted(set(names)).index(name) % len(style.CLASS_COLOURS)]
            marker = "." if len(epochs) < 15 else ""
            (lines[name],) = axes.plot(epochs + 1, values[epochs], marker=marker, c=colour, lw=1.3)
        axes.set_ylim(bottom=0)
    if len(lines) > 1:
        shown = [style.shortened(name) for name in lines][:12]
        figure.legend(list(lines.values())[:12], shown, loc="outside right upper")
    return figure
