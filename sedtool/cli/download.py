from pathlib import Path
from typing import Annotated

from typer import Argument

import sedtool
from sedtool.cli.options import Output, flag, option, print_paths
from sedtool.core.errors import UsageError


def download(
    name: Annotated[
        str, Argument(metavar="NAME", help="finch (the tutorial's), tut2017 or tau2019.")
    ],
    folder: Annotated[Path | None, Argument(metavar="DIR", help="Where to put it.")] = None,
    part: Annotated[
        list[str] | None,
        option(
            "NAME",
            "Of tut2017: development or evaluation. Of tau2019: mic_dev, foa_dev, mic_eval or "
            "foa_eval. Repeat it for several.",
            shown_default="the first",
        ),
    ] = None,
    mirror: Annotated[
        str | None, option("URL", "Fetch the archives from this folder instead.")
    ] = None,
    keep_archives: Annotated[
        bool, flag("--keep-archives", "Keep the archives once they are unpacked.")
    ] = False,
    output: Output = None,
    force: Annotated[
        bool, flag("--force", "Fetch everything anew, and replace edited files.")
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
