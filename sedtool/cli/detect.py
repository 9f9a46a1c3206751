from typing import Annotated

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.options import Output, Overwrite, Paths, flag, given_or_piped, option
from sedtool.cli.origin_options import PANEL, SitePattern, Sites, TimePattern
from sedtool.cli.verdict_options import Confirmed, Verdicts
from sedtool.detection.options import DetectionOptions
from sedtool.io.audio.clock import DEFAULT_PATTERN


@with_detection_options
def detect(
    paths: Paths = None,
    format: Annotated[
        str | None,
        option(
            "NAME",
            "Events as tsv, csv, jsonl, raven, audacity, dcase or desed. With -o FOLDER also "
            "frame files (dcase2019, dcase2022) or tables of probabilities (scores).",
            shown_default="by the extension of -o, or tsv",
        ),
    ] = None,
    only: Annotated[
        list[str] | None, option("CLASS", "Keep only this class; repeat for several.")
    ] = None,
    ignore: Annotated[
        list[str] | None, option("CLASS", "Leave this class out; repeat for several.")
    ] = None,
    verdicts: Verdicts = None,
    confirmed: Confirmed = False,
    clock: Annotated[bool, flag("--clock", "Add each event's clock time.", panel=PANEL)] = False,
    site: Annotated[bool, flag("--site", "Add each event's site.", panel=PANEL)] = False,
    sites: Sites = None,
    site_pattern: SitePattern = None,
    time_pattern: TimePattern = DEFAULT_PATTERN,
    run: Run = None,
    output: Output = None,
    force: Overwrite = False,
    *,
    detection: DetectionOptions,
) -> None:
    """Turn frame probabilities into events.

    Example: sedtool detect probabilities.h5 --threshold 0.5 --threshold owl=0.3 > events.tsv
    """
    sedtool.save_detections(
        given_or_piped(paths),
        output,
        format=format,
        force=force,
        run=run,
        only=only or (),
        ignore=ignore or (),
        verdicts=verdicts,
        confirmed=confirmed,
        clock=clock,
        site=site,
        sites=sites,
        site_pattern=site_pattern,
        time_pattern=time_pattern,
        **detection,
    )
