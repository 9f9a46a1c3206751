from pathlib import Path
from typing import Annotated

import sedtool
from sedtool.cli.options import (
    Force,
    Jobs,
    Paths,
    Seed,
    Settings,
    given_or_piped,
    option,
    parse_settings,
)


def search(
    paths: Paths = None,
    recipe: Annotated[str, option("NAME|FILE.toml", "The recipe to vary.")] = "crnn",
    trials: Annotated[int, option("N", "How many variants to train.", min=1)] = 20,
    vary: Annotated[
        list[str] | None,
        option(
            "KEY=[A, B]",
            "Values to try; repeat for several keys.",
            shown_default="layer counts, sizes and dropout",
        ),
    ] = None,
    fold: Annotated[
        str | None,
        option("K|all|none", "The fold to leave out of the search.", shown_default="the first"),
    ] = None,
    seed: Seed = 0,
    settings: Settings = None,
    output: Annotated[
        Path | None,
        option("FILE.toml", "Where to write the best recipe.", names=["--output", "-o"]),
    ] = None,
    force: Force = False,
    jobs: Jobs = None,
) -> None:
    """Try random variants of a recipe, list them, and write the best. A second call resumes.

    Example: sedtool extract DATASET --feature mbe | sedtool search --set epochs=30 -o best.toml
    """
    found = sedtool.search(
        given_or_piped(paths),
        recipe=recipe,
        trials=trials,
        vary=parse_settings(vary, "--vary"),
        fold=fold,
        seed=seed,
        settings=parse_settings(settings),
        output=output,
        force=force,
        jobs=jobs,
    )
    print(*found.trials[0], sep="\t")
    for row in found.trials:
        print(*map(_cell, row.values()), sep="\t")


def _cell(value: object) -> object:
    return f"{value:.4g}" if isinstance(value, float) else "" if value is None else value
