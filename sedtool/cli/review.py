from pathlib import Path
from typing import Annotated

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Tables, tables_or_paths, with_label_options
from sedtool.cli.options import Seed, flag, option, print_paths
from sedtool.cli.origin_options import SitePattern, Sites, TimePattern
from sedtool.cli.result_options import Audio
from sedtool.core.label_options import LabelOptions
from sedtool.detection.options import DetectionOptions
from sedtool.io.audio.clock import DEFAULT_PATTERN


@with_label_options
@with_detection_options
def review(
    paths: Tables = None,
    audio: Audio = None,
    output: Annotated[
        Path, option("PATH", "The verdict file to start or to continue.", names=["--output", "-o"])
    ] = Path("verdicts.tsv"),
    order: Annotated[
        str,
        option(
            "NAME",
            "best: highest scores first. uncertain: lowest first. "
            "random: a sample across the range of scores, for tune --precision.",
        ),
    ] = "best",
    count: Annotated[int, option("N", "How many candidates of each class to offer.", min=1)] = 50,
    seed: Seed = 0,
    port: Annotated[int, option("N", "The port to listen on.", shown_default="any free one")] = 0,
    no_browser: Annotated[bool, flag("--no-browser", "Only print the page's address.")] = False,
    sites: Sites = None,
    site_pattern: SitePattern = None,
    time_pattern: TimePattern = DEFAULT_PATTERN,
    run: Run = None,
    *,
    detection: DetectionOptions,
    label_options: LabelOptions,
) -> None:
    """Say yes, no or unsure to detections on a local page, and train or tune on the verdicts.

    Example: sedtool review probabilities.h5 --order random -o verdicts.tsv
    """
    verdicts = sedtool.review(
        tables_or_paths(paths),
        output=output,
        audio=audio,
        order=order,
        count=count,
        seed=seed,
        port=port,
        browser=not no_browser,
        sites=sites,
        site_pattern=site_pattern,
        time_pattern=time_pattern,
        run=run,
        label_options=label_options,
        **detection,
    )
    print_paths([verdicts])
