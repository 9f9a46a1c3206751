from pathlib import Path
from typing import Annotated

from typer import Argument

import sedtool
from sedtool.cli.options import option


def clean(
    folder: Annotated[
        Path | None, Argument(metavar="FOLDER", help="Where to look.", show_default="sedtool-out")
    ] = None,
    delete: Annotated[
        list[str] | None,
        option(
            "WHAT",
            "superseded (files whose recordings are all in newer files), features, "
            "probabilities, embeddings, unfinished or models; repeat for several.",
        ),
    ] = None,
    older_than: Annotated[
        float, option("DAYS", "Keep files that were written or reused this recently.", min=0)
    ] = 0,
) -> None:
    """Show what takes up space in sedtool-out, and free it. Only --delete deletes anything.

    Files that you named with -o or put there, and those of a running command, always stay.

    Example: sedtool clean --delete superseded
    """
    from sedtool.reporting.disk_use import disk_use_lines

    print(*disk_use_lines(sedtool.clean(folder, delete=delete, older_than=older_than)), sep="\n")
