"""Figure 4 of 2019: short windows, thresholds, and direction windows with and without smoothing.

The inputs are the system's three probabilities files, and then one for each single network.
"""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from layout import OF_2019, conditions_2019, figure, members, run, scores_2019, table
from matplotlib.figure import Figure

import sedtool

ERRORS = ("SED error", "1 - F-score", "1 - frame recall")
THRESHOLDS = {"0.5": "off", "long": "long", "long and prior": "prior"}
SMOOTHING = {"without smoothing": "off", "with smoothing": "edges"}


def errors(paths, adaptive="off"):
    result = scores_2019(paths, adaptive=adaptive)
    return np.array([result["error_rate"], 1 - result["f_measure"], 1 - result["frame_recall"]])


def by_window(paths, role):
    groups = defaultdict(list)
    for path in paths:
        _, info = members([path])[0]
        if info.role == role:
            groups[f"{info.recipe['window'] * 1000:g} ms"].append(path)
    return groups


def bars(axes, title, series, values, ranges=None):
    """`values` has a row for each group of bars, and `ranges` the rows of its single networks."""
    places, width = np.arange(len(values)), 0.8 / len(series)
    for number, name in enumerate(series):
        middles = places - 0.4 + (number + 0.5) * width
        axes.bar(middles, [row[number] for row in values.values()], width, label=name)
        for middle, rows in zip(middles, (ranges or {}).values(), strict=False):
            axes.plot([middle] * 2, [rows[:, number].min(), rows[:, number].max()], "k_-")
    axes.set_xticks(places, list(values))
    axes.set_title(title)
    axes.margins(y=0.3)
    axes.legend(loc="upper right", fontsize="small")


def page(output, inputs):
    (short, long, direction), singles = inputs[:3], inputs[3:]
    windows, ranges = {}, {}
    with TemporaryDirectory() as folder:
        for name, paths in by_window(singles, "short").items():
            ensemble = sedtool.combine(paths, output=Path(folder, f"{name}.h5"))
            windows[name] = errors([ensemble, direction])
            ranges[name] = np.array([errors([path, direction]) for path in paths])
    windows["100 + 200"] = errors([short, direction])
    thresholds = {name: errors(inputs[:3], adaptive) for name, adaptive in THRESHOLDS.items()}
    locators = by_window(singles, "direction") | {"100 + 200": [direction]}
    angles = {
        name: np.array(
            [
                scores_2019([short, long, *paths], smoothing=s)["doa_error"]
                for s in SMOOTHING.values()
            ],
            float,
        )
        for name, paths in locators.items()
    }

    panels = [
        ("(a) Short windows", ERRORS, windows, 3),
        ("(b) Thresholds", ERRORS, thresholds, 3),
        ("(c) DOA error in degrees", SMOOTHING, angles, 1),
    ]
    drawing = Figure((12, 3.8), layout="constrained")
    for axes, (title, series, values, _) in zip(
        drawing.subplots(1, 3, width_ratios=[5, 3.5, 4]), panels, strict=True
    ):
        bars(axes, title, series, values, ranges if values is windows else None)

    sizes = ", ".join(f"{len(rows)} of {name}" for name, rows in ranges.items())
    yield f"### Figure 4 of {OF_2019.authors}"
    yield figure(output, drawing, "Errors for short windows, thresholds and direction windows")
    for title, series, values, digits in panels:
        rows = [[name, *(f"{v:.{digits}f}" for v in row)] for name, row in values.items()]
        yield table([title, *series], rows)
    yield (
        "Lower is better. In (a) the threshold is 0.5, a bar is an ensemble, and a whisker the "
        f"range of its single networks ({sizes}; the paper has 6 of each). "
        "The paper prints no figures here. It finds 100 + 200 ms best in (a) and (c), "
        '"long and prior" best in (b), and smoothing a large gain.'
    )
    yield conditions_2019(inputs[:3], singles)


if __name__ == "__main__":
    run(page)
