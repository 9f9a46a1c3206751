from typing import Any

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Format, Replace
from sedtool.cli.options import Output, Paths, given_or_piped


@with_detection_options
def detect(
    paths: Paths = None,
    format: Format = None,
    run: Run = None,
    output: Output = None,
    force: Replace = False,
    *,
    detection: dict[str, Any],
) -> None:
    """Turn frame probabilities into events.

    Example: sedtool detect probabilities.h5 --threshold 0.5 --threshold owl=0.3 > events.tsv
    """
    paths = given_or_piped(paths)
    found = sedtool.detect_each(paths, run=run, **detection)
    sedtool.save_events(
        (each.events for each in found), output, format=format, inputs=paths, force=force
    )
