"""Table 4 of 2019, from the probabilities of the short, the long and the direction networks."""

from layout import OF_2019, conditions_2019, run, scores_2019, shown, table

PUBLISHED = [
    ["paper: baseline", "0.350", "80.0%", "84.0%", "30.8°", "0.220"],
    ["paper: proposed", "0.309", "81.2%", "75.3%", "19.8°", "0.213"],
]


def page(_, system):
    result = scores_2019(system)
    ours = [
        "sedtool",
        shown(result, "error_rate", digits=3),
        *(
            shown(result, key, scale=100, digits=1, unit="%")
            for key in ("f_measure", "frame_recall")
        ),
        shown(result, "doa_error", digits=1, unit="°"),
        shown(result, "seld_score", digits=3),
    ]
    header = ["System", "SED error", "F-score", "Frame recall", "DOA error", "SELD score"]
    yield f"### Table 4 of {OF_2019.authors}"
    yield table(header, [ours, *PUBLISHED])
    yield conditions_2019(system)


if __name__ == "__main__":
    run(page)
