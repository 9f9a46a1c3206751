"""Figure 3 of 2019, from the system's probabilities: azimuths before and after smoothing."""

from layout import OF_2019, by_network, conditions_2019, figure, run
from matplotlib import colormaps
from matplotlib.figure import Figure

import sedtool
from sedtool.io.store.probabilities import ProbabilitiesFile

SECONDS = 20
COLOURS = [*colormaps["tab10"].colors, "black", *colormaps["tab20b"].colors[::4]]
PANELS = {"off": "Before smoothing", "edges": "After smoothing"}


def page(output, system):
    first_fold = [files[0] for files in by_network(system).values()]
    drawing, file = Figure((9, 5), layout="constrained"), ProbabilitiesFile(first_fold[0])
    panels = drawing.subplots(2, sharex=True, sharey=True)
    for axes, (smoothing, title) in zip(panels, PANELS.items(), strict=True):
        frames = next(sedtool.detect_each(first_fold, run=1, smoothing=smoothing)).frames
        frames = frames.reindex(recordings=frames.recordings[:1])
        truth = file.references.reindex(recordings=frames.recordings, classes=frames.classes)
        for number, label in enumerate(frames.classes):
            own, colour = frames.rows(frames.label == number), COLOURS[number % len(COLOURS)]
            axes.plot(
                (own.frame + 0.5) * float(own.hop),
                own.azimuth,
                ".",
                color=colour,
                ms=3,
                label=label,
            )
            own = truth.rows(truth.label == number)
            axes.hlines(own.azimuth, own.onset, own.offset, [colour], linewidth=8, alpha=0.25)
        axes.set(title=title, ylabel="Azimuth (degrees)", xlim=(0, SECONDS), ylim=(-190, 190))
    axes.set_xlabel("Seconds")
    legend = drawing.legend(handles=axes.lines, loc="outside right upper", markerscale=4)
    for text in legend.get_texts():
        text.set_parse_math(False)

    yield f"### Figure 3 of {OF_2019.authors}"
    yield figure(output, drawing, "Estimated azimuths before and after smoothing")
    yield f"The start of `{frames.recordings[0]}`. Dots are estimates, and bands the reference."
    yield conditions_2019(system)


if __name__ == "__main__":
    run(page)
