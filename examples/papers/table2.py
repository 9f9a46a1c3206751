"""Table 2 of 2017, from probabilities files that are named ROW.PROTOCOL.* or ROW.challenge.*."""

from collections import defaultdict

from layout import (
    OF_2017,
    RESAMPLES,
    chose_on_test,
    conditions,
    members,
    run,
    shown,
    table,
    with_interval,
)

import sedtool

PUBLISHED = {  # Error rate and F-score: development, challenge.
    "baseline": ("0.69 / 56.7", "0.94 / 42.8"),
    "mbe": ("0.55 / 69.3", "0.79 / 41.7"),
    "mbe, the authors' code": ("0.60 / 57", "-"),
    "bin-mbe": ("0.52 / 69.1", "0.80 / 42.9"),
    "bin-mul-mbe": ("0.50 / 70.3", "0.85 / 41.4"),
    "bin-fft": ("0.55 / 66.9", "0.87 / 36.2"),
    "default": ("-", "-"),
}
FAIR, ON_TEST, CHALLENGE = "Test fold unseen", "Epoch chosen on test", "Challenge"
# Each row, and the one that it should improve on.
CLAIMS = {
    "mbe": "baseline",
    "bin-mbe": "mbe",
    "bin-mul-mbe": "bin-mbe",
    "bin-fft": "mbe",
    "default": "mbe",
}


def by_column(paths):
    """Return {column: {row: path}}."""
    columns = defaultdict(dict)
    for path in paths:
        row, part, *_ = path.name.split(".")
        protocol = ON_TEST if chose_on_test(path) else FAIR
        columns[CHALLENGE if part == "challenge" else protocol][row] = path
    return dict(columns)


def cell(path):
    if path is None:
        return "-"
    result = sedtool.evaluate(path, metrics="segment", allow_seen=chose_on_test(path))["segment"]
    f_score = shown(result, "micro", "f_measure", scale=100, digits=1)
    return f"{shown(result, 'micro', 'error_rate', digits=3)} / {f_score}"


def difference(files, row, other):
    if not {row, other} <= files.keys():
        return "-"
    pair = files[other], files[row]
    options = {"metrics": "segment", "bootstrap": RESAMPLES, "allow_seen": chose_on_test(*pair)}
    result = sedtool.compare(*pair, **options)
    parts = (result["segment"][part]["micro"]["error_rate"] for part in ("difference", "interval"))
    return with_interval(*parts, "+.3f")


def kept_epochs(paths):
    epochs = [info.kept_epoch for _, info in members(paths)]
    return " to ".join(map(str, sorted({min(epochs), max(epochs)})))


def page(_, inputs):
    columns = by_column(inputs)
    challenge = columns.pop(CHALLENGE, None)
    trained = {
        row: paths
        for row in PUBLISHED
        if (paths := [files[row] for files in columns.values() if row in files])
    }
    header = ["Features, ER / F", *columns, "Paper", *([CHALLENGE, "Paper"] if challenge else [])]
    rows = [
        [row, *(cell(files.get(row)) for files in columns.values()), paper[0]]
        + ([cell(challenge.get(row)), paper[1]] if challenge else [])
        for row, paper in PUBLISHED.items()
        if row.split(",")[0] in trained
    ]
    differences = [
        [f"{row} - {other}", *(difference(files, row, other) for files in columns.values())]
        for row, other in CLAIMS.items()
        if {row, other} <= trained.keys()
    ]

    yield f"### Table 2 of {OF_2017.authors}"
    yield table(header, rows)
    if differences:
        yield table(["Difference in ER, with its 95% interval", *columns], differences)
    notes = ["Segments of 1 s, counted over all test folds and averaged over runs."]
    if challenge:
        notes.append("The challenge column averages the fold models of each run.")
    yield " ".join([*notes, "The paper chose its epochs and settings on the test folds."])
    trained.pop("default", None)  # It is not the paper's, so it departs from nothing.
    if trained:
        yield conditions(OF_2017, [path for paths in trained.values() for path in paths])
        kept = (f"{kept_epochs(paths)} ({row})" for row, paths in trained.items())
        yield f"Epochs kept: {', '.join(kept)}."


if __name__ == "__main__":
    run(page)
