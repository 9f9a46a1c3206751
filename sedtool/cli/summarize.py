from pathlib import Path
from typing import Annotated

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Tables, tables_or_paths, with_label_options
from sedtool.cli.options import Json, Output, Overwrite, flag, option
from sedtool.cli.origin_options import SitePattern, Sites, TimePattern
from sedtool.cli.verdict_options import Confirmed, Verdicts
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.detection.options import DetectionOptions
from sedtool.io.audio.clock import DEFAULT_PATTERN


@with_label_options
@with_detection_options
def summarize(
    paths: Tables = None,
    by: Annotated[
        list[str] | None,
        option(
            "NAME",
            "Also group by site, recording, night, day, hour, hour-of-day, or a period such "
            "as 15min or 7nights. Repeat to combine.",
        ),
    ] = None,
    history: Annotated[
        bool,
        flag(
            "--history",
            "Print a table of sites by nights: 1 if detected, 0 if not, empty if unrecorded.",
        ),
    ] = False,
    plot: Annotated[
        Path | None, option("FILE", "Also draw the activity by hour and date, as PNG, SVG or PDF.")
    ] = None,
    verdicts: Verdicts = None,
    confirmed: Confirmed = False,
    audio: Annotated[
        list[Path] | None, option("PATH", "The recordings' folder, for their durations and sites.")
    ] = None,
    durations: Annotated[
        Path | None, option("TABLE", "Take the durations from this table of filename and duration.")
    ] = None,
    sites: Sites = None,
    site_pattern: SitePattern = None,
    time_pattern: TimePattern = DEFAULT_PATTERN,
    json: Json = False,
    output: Output = None,
    force: Overwrite = False,
    run: Run = None,
    label_options: LabelOptions = DEFAULTS,
    *,
    detection: DetectionOptions,
) -> None:
    """Count events and their active time, beside the time that was recorded.

    Reads probabilities or event tables. The clock time comes from each recording's name, or
    else from its metadata. A table from `levels` also gives each class's sound levels.

    Example: sedtool predict archive/ --model owls.h5 | sedtool summarize --by site --by night
    """
    sedtool.summarize(
        tables_or_paths(paths),
        by=by or (),
        history=history,
        plot=plot,
        verdicts=verdicts,
        confirmed=confirmed,
        audio=audio or (),
        durations=durations,
        sites=sites,
        site_pattern=site_pattern,
        time_pattern=time_pattern,
        run=run,
        label_options=label_options,
        output=output or "-",
        format="json" if json else None,
        force=force,
        **detection,
    )
