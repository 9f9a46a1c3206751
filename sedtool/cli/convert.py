from pathlib import Path
from typing import Annotated

import sedtool
from sedtool.cli.label_options import Format, Tables, tables_or_paths, with_label_options
from sedtool.cli.options import Output, Overwrite, option
from sedtool.core.label_options import DEFAULTS, LabelOptions

AudioFolder = Annotated[
    Path | None, option("DIR", "Name the recordings by their paths in this folder, as Raven needs.")
]


@with_label_options
def convert(
    paths: Tables = None,
    format: Format = None,
    output: Output = None,
    audio: AudioFolder = None,
    force: Overwrite = False,
    label_options: LabelOptions = DEFAULTS,
) -> None:
    """Rewrite labels in another format, and rename, merge or select their classes.

    Reads tables and workbooks, the DCASE formats, and the files of Audacity, Raven, ELAN, Praat,
    Label Studio, BirdNET, Kaleidoscope and others.

    Example: sedtool convert labels/ --rename 'tawny owl=owl' > labels.tsv

    Example: sedtool convert events.tsv --format audacity -o for-audacity/
    """
    sedtool.convert(
        tables_or_paths(paths),
        output=output,
        format=format,
        audio=audio,
        force=force,
        label_options=label_options,
    )
