"""Table 2 of 2017, from each row's development probabilities and then any for the challenge."""

from layout import OF_2017, conditions, run, shown, table

import sedtool

PUBLISHED = {  # Error rate and F-score: development, challenge.
    "baseline": ("0.69 / 56.7", "0.94 / 42.8"),
    "mbe": ("0.55 / 69.3", "0.79 / 41.7"),
    "bin-mbe": ("0.52 / 69.1", "0.80 / 42.9"),
    "bin-mul-mbe": ("0.50 / 70.3", "0.85 / 41.4"),
    "bin-fft": ("0.55 / 66.9", "0.87 / 36.2"),
}


def cell(path):
    result = sedtool.evaluate(path, metrics="segment")["segment"]
    f_score = shown(result, "micro", "f_measure", scale=100, digits=1)
    return f"{shown(result, 'micro', 'error_rate')} / {f_score}"


def page(_, inputs):
    development, challenge = inputs[: len(PUBLISHED)], inputs[len(PUBLISHED) :]
    rows = [
        [
            name,
            cell(development[row]),
            paper[0],
            cell(challenge[row]) if challenge else "-",
            paper[1],
        ]
        for row, (name, paper) in enumerate(PUBLISHED.items())
    ]
    yield f"### Table 2 of {OF_2017.authors}"
    yield table(["Features", "Development ER / F", "Paper", "Challenge ER / F", "Paper"], rows)
    notes = ["Segments of 1 s, counted over all test folds and averaged over runs."]
    if challenge:
        notes.append("The challenge column averages the fold models of each run.")
    yield " ".join([*notes, "The paper chose its epochs and settings on the test folds."])
    yield conditions(OF_2017, development)


if __name__ == "__main__":
    run(page)
