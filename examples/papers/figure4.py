"""Figure 4 of 2019: short windows, thresholds, and direction windows with and without smoothing.

The inputs are each fold's probabilities of the system's three parts, and of each single network.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from layout import (
    OF_2019,
    RESAMPLES,
    by_network,
    chose_on_test,
    conditions_2019,
    figure,
    run,
    scores_2019,
    table,
    with_interval,
)
from matplotlib.figure import Figure

import sedtool
from sedtool.evaluation.catalogue import MetricSettings
from sedtool.evaluation.evaluation import Evaluation
from sedtool.evaluation.inputs import read_inputs
from sedtool.evaluation.pairing import make_trials
from sedtool.io.scoring.inputs import ScoringPaths

ERRORS = ("SED error", "1 - F-score", "1 - frame recall")
THRESHOLDS = {"0.5": "off", "long": "long", "long and prior": "prior"}
SMOOTHING = {"without smoothing": "off", "with smoothing": "edges"}
# The score that each of the paper's choices should lower, and the setting that it replaces.
CLAIMS = {
    "SED error: equation 2 - a fixed 0.5": ("error_rate", "+.3f", {"adaptive": "off"}),
    "SED error: equation 2 - equation 1": ("error_rate", "+.3f", {"adaptive": "long"}),
    "DOA error: edge smoothing - none": ("doa_error", "+.1f", {"smoothing": "off"}),
}


def errors(paths, adaptive="off"):
    result = scores_2019(paths, adaptive=adaptive)
    return np.array([result["error_rate"], 1 - result["f_measure"], 1 - result["frame_recall"]])


def short_windows(networks):
    """Return the errors of each window's ensemble, and those of its single networks."""
    ensembles, singles = {}, {}
    with TemporaryDirectory() as folder:
        for ms in 100, 200, 300, 400:
            each = [files for name, files in networks.items() if name.startswith(f"short-{ms}")]
            if each:
                folds = [
                    sedtool.combine(of_fold, output=Path(folder, f"{ms}-{number}.h5"))
                    for number, of_fold in enumerate(zip(*each, strict=True))
                ]
                ensembles[f"{ms} ms"] = errors(folds + networks["doa"])
                singles[f"{ms} ms"] = np.array([errors(files + networks["doa"]) for files in each])
    return ensembles | {"100 + 200": errors(networks["short"] + networks["doa"])}, singles


def direction_windows(networks):
    """Return each direction network's DOA error without and with smoothing."""
    detectors = networks["short"] + networks["long"]
    names = {f"{ms} ms": f"doa-{ms}" for ms in (100, 200, 300)} | {"100 + 200": "doa"}
    scores = {
        title: [scores_2019(detectors + networks[name], smoothing=s) for s in SMOOTHING.values()]
        for title, name in names.items()
    }
    return {
        title: np.array([s["doa_error"] for s in pair], float) for title, pair in scores.items()
    }


def gain(system, score, spelling, replaced):
    """Return the system's score minus that with another setting, which `compare` cannot vary."""
    inputs = (read_inputs(ScoringPaths([system]), detection) for detection in (replaced, {}))
    (before,), (after,) = (make_trials(i, allow_seen=chose_on_test(*system)) for i in inputs)
    evaluation = Evaluation(["dcase2019"], MetricSettings(), RESAMPLES)
    result = evaluation.compare(before, after)["dcase2019"]
    return with_interval(result["difference"][score], result["interval"][score], spelling)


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
    networks = by_network(inputs)
    system = networks["short"] + networks["long"] + networks["doa"]
    windows, ranges = short_windows(networks)
    thresholds = {name: errors(system, adaptive) for name, adaptive in THRESHOLDS.items()}
    panels = [
        ("(a) Short windows", ERRORS, windows, 3),
        ("(b) Thresholds", ERRORS, thresholds, 3),
        ("(c) DOA error in degrees", SMOOTHING, direction_windows(networks), 1),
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
    gains = [[name, gain(system, *claim)] for name, claim in CLAIMS.items()]
    yield table(["The paper's claims", "Difference, with its 95% interval"], gains)
    yield (
        "Lower is better. In (a) the threshold is 0.5, a bar is an ensemble, and a whisker the "
        f"range of its single networks ({sizes}; the paper has 6 of each). "
        "The paper prints no figures here. It finds 100 + 200 ms best in (a) and (c), "
        '"long and prior" best in (b), and smoothing a large gain.'
    )
    yield conditions_2019(inputs)


if __name__ == "__main__":
    run(page)
