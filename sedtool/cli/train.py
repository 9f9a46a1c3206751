from pathlib import Path
from typing import Annotated

from typer import Option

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
    parse_settings,
    print_paths,
)


def train(
    paths: Paths = None,
    recipe: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE.toml",
            help="detector, locator, crnn, mlp, hierarchical, short, long, doa, or your own.",
            show_default="chosen from the data",
        ),
    ] = None,
    init: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Start from this model's weights. The classes may differ."),
    ] = None,
    fold: Annotated[
        str,
        Option(
            metavar="K|all|none",
            help="The fold to hold out for testing, or several, as 1,2. all: cross-validate, or "
            "without folds also train a copy that holds out a fifth. none: hold nothing out.",
        ),
    ] = "all",
    seed: Seed = 0,
    settings: Settings = None,
    runs: Annotated[
        int, Option(metavar="N", min=1, help="Train N times, with different seeds.")
    ] = 1,
    run: Annotated[int | None, Option(metavar="K", min=1, help="Train only run K.")] = None,
    member: Annotated[
        int | None, Option(metavar="K", min=1, help="Train only the recipe's network K.")
    ] = None,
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
