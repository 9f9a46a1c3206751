"""Figure 1 of 2019, from a data set: each class's seconds in each split."""

import numpy as np
from layout import OF_2019, class_seconds, figure, run, table
from matplotlib.figure import Figure

import sedtool
from sedtool.io.datasets import find_dataset


def page(output, inputs):
    dataset = find_dataset(inputs)
    events, folds = dataset.events, sorted({r.fold for r in dataset.recordings} - {None})
    if not folds:
        raise sedtool.InputError(f"{inputs[0]}: has no splits; give DATA a data set with folds")
    seconds = {
        f"Split {fold}": class_seconds(
            events.reindex(recordings=[r.name for r in dataset.recordings if r.fold == fold])
        )
        for fold in folds
    }

    drawing = Figure((9, 4), layout="constrained")
    axes, places, width = drawing.subplots(), np.arange(len(events.classes)), 0.8 / len(folds)
    for number, (split, values) in enumerate(seconds.items()):
        axes.bar(places - 0.4 + number * width, values, width, align="edge", label=split)
    axes.set_xticks(places, events.classes, rotation=30, ha="right", parse_math=False)
    axes.set_ylabel("Seconds")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    rows = zip(events.classes, *(own.round(1) for own in seconds.values()), strict=True)
    yield f"### Figure 1 of {OF_2019.authors}"
    yield figure(output, drawing, "Each class's total duration in each split")
    yield table(["Class", *seconds], rows)
    yield OF_2019.data(inputs[0].resolve().name, len(dataset.recordings), events.classes)


if __name__ == "__main__":
    run(page)
