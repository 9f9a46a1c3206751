"""`plot`: the figure of one recording."""

import logging
from pathlib import Path
from typing import Unpack

from sedtool.core.errors import UsageError
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_strings
from sedtool.detection.options import DetectionOptions
from sedtool.evaluation.inputs import read_inputs
from sedtool.io.datasets.audio_lookup import AudioLookup
from sedtool.io.names import stem
from sedtool.io.scoring.inputs import ScoringPaths
from sedtool.io.store.workspace import DEFAULT_FOLDER
from sedtool.io.writer.outputs import OutputFile
from sedtool.reporting import style
from sedtool.reporting.excerpt import excerpt
from sedtool.reporting.results import has_reference, make_results
from sedtool.reporting.timeline import TimelineLayout, draw

log = logging.getLogger(__name__)


def plot(
    paths: Paths,
    *,
    output: str | Path | None = None,
    force: bool = False,
    recording: str | None = None,
    start: float = 0,
    end: float | None = None,
    reference: str | Path | None = None,
    audio: str | Path | None = None,
    dpi: int = 150,
    run: int | None = None,
    label_options: LabelOptions = DEFAULTS,
    **detection: Unpack[DetectionOptions],
) -> Path:
    """Draw `recording` from `start` to `end` seconds, as the report does, and return the path.

    The extension of `output` chooses between PNG, SVG and PDF. The inputs are those of `report`.
    """
    format = style.figure_format(output) if output else "png"
    if not 30 <= dpi <= 600:
        raise UsageError("--dpi must be from 30 to 600")
    paths = as_strings(paths)
    given = ScoringPaths(
        [paths], reference, guide=detection.get("long"), label_options=label_options
    )
    inputs, lookup = read_inputs(given, detection, run=run), AudioLookup(audio, [*paths, reference])
    annotated = has_reference(inputs, recording)
    results = make_results(inputs, lookup, annotated=annotated, allow_seen=True)
    results = results.of_recording(recording)
    results.check_reference()
    (name,), (duration,) = results.recordings, results.durations.tolist()
    stop = duration if end is None else min(end, duration)
    if not 0 <= start <= stop - 0.001:
        raise UsageError(
            f"{name}: lasts {duration:g} s; give --start and a later --end within that"
        )
    read = [*given.files(), *map(Path, results.audio_paths.values())]
    target = output or DEFAULT_FOLDER / f"{stem(name)}.png"
    file = OutputFile(target, "figure", inputs=read, force=force)

    shown = excerpt(results, 0, start, stop)
    if shown.fault:
        log.warning("no spectrogram for %s", shown.fault)
    if results.estimate.seen:
        log.warning("the model was trained or validated on %s", name)
    with style.styled(), file.draft() as draft:
        draft.write_bytes(style.encode(draw(TimelineLayout(shown)), format, dpi=dpi))
    return file.path
