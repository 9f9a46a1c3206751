"""Table 1 of 2017, from a data set: the seconds of each class."""

from layout import OF_2017, class_seconds, run, table

from sedtool.io.datasets import find_labels

PUBLISHED = {
    "brakes squeaking": 67.6,
    "car": 2541.5,
    "children": 346.1,
    "large vehicle": 727.0,
    "people speaking": 630.6,
    "people walking": 1079.2,
    "Total": 5391.9,
}


def page(_, inputs):
    events = find_labels(inputs[0]).events
    seconds = class_seconds(events)
    ours = dict(zip(events.classes, seconds, strict=True))
    labels = [*sorted((ours | PUBLISHED).keys() - {"Total"}), "Total"]
    columns = ours | {"Total": seconds.sum()}, PUBLISHED
    rows = [
        [label, *(f"{c[label]:.1f}" if label in c else "-" for c in columns)] for label in labels
    ]
    yield f"### Table 1 of {OF_2017.authors}"
    yield table(["Sound event", "Seconds", "Paper"], rows)
    yield OF_2017.data(inputs[0].resolve().name, len(events.recordings), events.classes)


if __name__ == "__main__":
    run(page)
