from pathlib import Path
from typing import Annotated

import sedtool
from sedtool.cli.options import (
    Force,
    Jobs,
    Output,
    Paths,
    Scheduler,
    Seed,
    Settings,
    given_or_piped,
    option,
    parse_settings,
    print_paths,
)


def train(
    paths: Paths = None,
    recipe: Annotated[
        str | None,
        option(
            "NAME|FILE.toml",
            "detector, locator, crnn, mlp, hierarchical, hierarchical-small, short, long, doa, "
            "or your own.",
            shown_default="chosen from the data",
        ),
    ] = None,
    init: Annotated[
        Path | None, option("MODEL", "Start from this model's weights. The classes may differ.")
    ] = None,
    fold: Annotated[
        str,
        option(
            "K|all|none",
            "The fold to hold out for testing, or several, as 1,2. all: cross-validate, or "
            "without folds also train a copy that holds out a fifth. none: hold nothing out.",
        ),
    ] = "all",
    seed: Seed = 0,
    settings: Settings = None,
    runs: Annotated[int, option("N", "Train N times, with different seeds.", min=1)] = 1,
    run: Annotated[int | None, option("K", "Train only run K.", min=1)] = None,
    member: Annotated[int | None, option("K", "Train only the recipe's network K.", min=1)] = None,
    output: Output = None,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Train a model on labelled features, and print its path and theirs. It can be resumed.

    Example: sedtool extract recordings/ --labels labels.tsv | sedtool train -o birds.h5

    Example: sedtool train features.h5 --recipe crnn --fold 1 --set epochs=30
    """
    features = given_or_piped(paths)
    model = sedtool.train(
        features,
        recipe=recipe,
        init=init,
        fold=fold,
        seed=seed,
        settings=parse_settings(settings),
        runs=runs,
        run=run,
        member=member,
        output=output,
        force=force,
        jobs=jobs,
        scheduler=scheduler,
    )
    print_paths([model, *features])
