from pathlib import Path
from typing import Annotated

import sedtool
from sedtool.cli.options import (
    AllowTruncated,
    Force,
    Jobs,
    KeepGoing,
    MovedEncoder,
    Output,
    Paths,
    Scheduler,
    given_or_piped,
    option,
    print_paths,
)


def predict(
    paths: Paths = None,
    models: Annotated[
        list[Path] | None,
        option(
            "FILE",
            "A model file (repeat for several), or a pretrained encoder with class outputs.",
            names=["--model"],
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        option(
            "CLASS",
            "Keep only this class of an encoder, or those that match a pattern like '*owl'; "
            "repeat for several.",
        ),
    ] = None,
    class_list: Annotated[
        Path | None, option("FILE", "Keep only the encoder's classes that are listed, one a line.")
    ] = None,
    encoder: MovedEncoder = None,
    fold: Annotated[
        int | None, option("K", "Predict only this fold of the features, as a job of its own.")
    ] = None,
    direction_step: Annotated[
        float | None,
        option("SECONDS", "Time between runs of the hierarchical recipes' direction networks."),
    ] = None,
    output: Output = None,
    force: Force = False,
    keep_going: KeepGoing = False,
    allow_truncated: AllowTruncated = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Compute frame probabilities and directions, from features or straight from audio.

    Example: find /archive -name '*.wav' | sedtool predict --model birds.h5 | sedtool detect
    """
    made = sedtool.predict(
        given_or_piped(paths),
        models=models,
        only=only or (),
        class_list=class_list,
        encoder=encoder,
        fold=fold,
        direction_step=direction_step,
        output=output,
        force=force,
        keep_going=keep_going,
        allow_truncated=allow_truncated,
        jobs=jobs,
        scheduler=scheduler,
    )
    print_paths([made])
