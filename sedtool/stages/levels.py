"""`levels`: each event's A-weighted sound levels."""

from pathlib import Path
from typing import Unpack

from sedtool.core.events import EventTable
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_paths, as_strings
from sedtool.detection.options import DetectionOptions
from sedtool.features.levels.calibration import choose_calibration
from sedtool.features.levels.meter import with_levels
from sedtool.io.annotations.extra_columns import check_holds_extra
from sedtool.io.annotations.terminal import goes_to_terminal, show_events
from sedtool.io.annotations.writing import format_of, save_events
from sedtool.io.datasets.audio_lookup import AudioLookup
from sedtool.io.scoring.inputs import ScoringPaths
from sedtool.io.writer.outputs import OutputFile, refuse_inputs
from sedtool.reporting.survey import read_survey


def levels(
    paths: Paths,
    *,
    audio: str | Path | None = None,
    calibration: float | None = None,
    calibrator: str | Path | None = None,
    calibrator_level: float | None = None,
    channel: int = 1,
    verdicts: str | Path | None = None,
    confirmed: bool = False,
    run: int | None = None,
    label_options: LabelOptions = DEFAULTS,
    output: str | Path | None = None,
    format: str | None = None,
    force: bool = False,
    jobs: int | None = None,
    **detection: Unpack[DetectionOptions],
) -> EventTable:
    """Return events with `laeq`, `lafmax` and `sel` among their `extra` columns.

    `calibration` is the sound pressure level of a full-scale sine. In its place, `calibrator` may
    be the recording of a tone of `calibrator_level` dB (94). Without either, levels are in dBFS.
    The table is saved to `output`, or printed if that is "-".
    """
    paths = as_strings(paths)
    check_holds_extra(format_of(output, format))
    given = ScoringPaths([paths], guide=detection.get("long"), label_options=label_options)
    inputs = [*given.files(), *as_paths(verdicts), *as_paths(calibrator)]
    target = None if output in (None, "-") else output
    if target:  # A name that may not be written is refused before anything is measured.
        OutputFile(target, "levels", inputs=inputs, force=force)
    calibration = choose_calibration(calibration, calibrator, calibrator_level, channel)
    survey = read_survey(
        paths,
        options=label_options,
        detection=detection,
        run=run,
        verdicts=verdicts,
        confirmed=confirmed,
    )
    files = survey.audio_of_events(AudioLookup(audio, paths))
    refuse_inputs(as_paths(target), files.values())

    events = with_levels(survey.events, files, calibration=calibration, channel=channel, jobs=jobs)
    if output and goes_to_terminal(target, format):
        show_events(events, survey.hop)
    elif output:
        save_events(events, target, format=format, kind="levels", inputs=inputs, force=force)
    return events
