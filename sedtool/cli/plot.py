from typing import Annotated

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Tables, tables_or_paths, with_label_options
from sedtool.cli.options import Output, Overwrite, option, print_paths
from sedtool.cli.result_options import Audio, Reference
from sedtool.core.label_options import LabelOptions
from sedtool.detection.options import DetectionOptions


@with_label_options
@with_detection_options
def plot(
    paths: Tables = None,
    recording: Annotated[
        str | None, option("NAME", "The recording to draw, if there are several.")
    ] = None,
    start: Annotated[float, option("SECONDS", "Where the figure starts.")] = 0,
    end: Annotated[float | None, option("SECONDS", "Where the figure ends.")] = None,
    reference: Reference = None,
    audio: Audio = None,
    output: Output = None,
    force: Overwrite = False,
    dpi: Annotated[int, option("N", "Dots per inch. The figure is 11 inches wide.")] = 150,
    run: Run = None,
    *,
    detection: DetectionOptions,
    label_options: LabelOptions,
) -> None:
    """Draw one recording with its events, as PNG, SVG or PDF by the extension of -o.

    Example: sedtool plot probabilities.h5 --recording night_02 --start 60 --end 90 -o owl.pdf
    """
    figure = sedtool.plot(
        tables_or_paths(paths),
        output=output,
        force=force,
        recording=recording,
        start=start,
        end=end,
        reference=reference,
        audio=audio,
        dpi=dpi,
        run=run,
        label_options=label_options,
        **detection,
    )
    print_paths([figure])
