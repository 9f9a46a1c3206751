"""Table 4 of 2019, from the probabilities of the short, the long and the direction networks."""

from layout import OF_2019, RESAMPLES, conditions_2019, run, scores_2019, shown, table

PUBLISHED = [
    ["paper: baseline", "0.350", "80.0%", "84.0%", "30.8°", "0.220"],
    ["paper: proposed", "0.309", "81.2%", "75.3%", "19.8°", "0.213"],
]
HEADER = ["System", "SED error", "F-score", "Frame recall", "DOA error", "SELD score"]
PERCENT = {"scale": 100, "digits": 1, "unit": "%"}
SPELLINGS = {
    "error_rate": {"digits": 3},
    "f_measure": PERCENT,
    "frame_recall": PERCENT,
    "doa_error": {"digits": 1, "unit": "°"},
    "seld_score": {"digits": 3},
}


def cells(scores):
    return [shown(scores, key, **spelling) for key, spelling in SPELLINGS.items()]


def page(_, system):
    result = scores_2019(system, bootstrap=RESAMPLES)
    low, high = (cells({key: result["interval"][key][end] for key in SPELLINGS}) for end in (0, 1))
    rows = [
        ["sedtool", *cells(result)],
        ["95% interval", *map(" to ".join, zip(low, high, strict=True))],
        *([f"fold {fold}", *cells(scores)] for fold, scores in result.get("folds", {}).items()),
    ]
    yield f"### Table 4 of {OF_2019.authors}"
    yield table(HEADER, [*rows, *PUBLISHED])
    yield conditions_2019(system)


if __name__ == "__main__":
    run(page)
