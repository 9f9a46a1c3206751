from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sedtool
from sedtool.cli.options import FLAG, Output, print_paths
from sedtool.core.errors import UsageError


def download(
    name: Annotated[
        str, Argument(metavar="NAME", help="finch (the tutorial's), tut2017 or tau2019.")
    ],
    folder: Annotated[Path | None, Argument(metavar="DIR", help="Where to put it.")] = None,
    part: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Of tut2017: development or evaluation. Of tau2019: mic_dev, foa_dev, mic_eval or "
            "foa_eval. Repeat it for several.",
            show_default="the first",
        ),
    ] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="Fetch the archives from this folder instead.")
    ] = None,
    keep_archives: Annotated[
        bool,
        Option("--keep-archives", metavar=FLAG, help="Keep the archives once they are unpacked."),
    ] = False,
    output: Output = None,
    force: Annotated[
        bool,
        Option("--force", metavar=FLAG, help="Fetch everything anew, and replace edited files."),
    ] = False,
) -> None:
    """Fetch a public data set, verify its checksums, and print its folder.

    Example: sedtool download tut2017 data/ | sedtool extract --feature bin-mbe
    """
    target = folder or output
    if target is None or (folder and output):
        raise UsageError(f"name one folder for the data, as in: sedtool download {name} data/")
    print_paths(
        sedtool.download(
            name, target, parts=part or (), mirror=mirror, keep_archives=keep_archives, force=force
        )
    )
