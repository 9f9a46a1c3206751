from typing import Annotated

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Checked, Tables, tables_or_paths, with_label_options
from sedtool.cli.options import Output, Overwrite, flag, option, print_paths
from sedtool.cli.result_options import Audio, Reference
from sedtool.core.label_options import LabelOptions
from sedtool.detection.options import DetectionOptions


@with_label_options
@with_detection_options
def report(
    paths: Tables = None,
    reference: Reference = None,
    checked: Checked = None,
    audio: Audio = None,
    output: Output = None,
    force: Overwrite = False,
    title: Annotated[str, option("TEXT", "The page's heading.")] = "Sound event report",
    excerpts: Annotated[int, option("N", "Show at most this many stretches of audio.")] = 24,
    allow_seen: Annotated[
        bool, flag("--allow-seen", "Also score recordings seen in training.")
    ] = False,
    run: Run = None,
    *,
    detection: DetectionOptions,
    label_options: LabelOptions,
) -> None:
    """Write one page, which works offline, on which to see and hear the results.

    Example: sedtool predict features.h5 model.h5 | sedtool report -o report.html

    Example: sedtool report events.tsv --reference labels.tsv --audio recordings/
    """
    page = sedtool.report(
        tables_or_paths(paths),
        output=output,
        force=force,
        reference=reference,
        checked=checked,
        audio=audio,
        title=title,
        excerpts=excerpts,
        allow_seen=allow_seen,
        run=run,
        label_options=label_options,
        **detection,
    )
    print_paths([page])
