import sedtool
from sedtool.cli.label_options import Format, Replace, Tables, tables_or_paths, with_label_options
from sedtool.cli.options import Output
from sedtool.core.label_options import DEFAULTS, LabelOptions


@with_label_options
def convert(
    paths: Tables = None,
    format: Format = None,
    output: Output = None,
    force: Replace = False,
    label_options: LabelOptions = DEFAULTS,
) -> None:
    """Rewrite labels in another format, and rename, merge or select their classes.

    Reads tables, Audacity, Raven, JAMS, TextGrid, RTTM and the DCASE formats.

    Example: sedtool convert labels/ --rename 'tawny owl=owl' > labels.tsv

    Example: sedtool convert events.tsv --format audacity -o for-audacity/
    """
    sedtool.convert(
        tables_or_paths(paths),
        output=output,
        format=format,
        force=force,
        label_options=label_options,
    )
