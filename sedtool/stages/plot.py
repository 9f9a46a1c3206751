"""`plot`: the figure of one recording."""

import logging
from pathlib import Path
from typing import Unpack

from sedtool.core.errors import UsageError
from sedtool.core.labels import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_paths
from sedtool.detection.options import DetectionOptions
from sedtool.evaluation.loading import Inputs
from sedtool.io.atomic import protect_inputs, replacing
from sedtool.io.names import stem
from sedtool.io.store.workspace import DEFAULT_FOLDER
from sedtool.reporting import style
from sedtool.reporting.excerpt import excerpt
from sedtool.reporting.loading import load_results, one_recording
from sedtool.reporting.timeline import Timeline, draw

log = logging.getLogger(__name__)

FORMATS = (".png", ".svg", ".pdf")


def plot(
    paths: Paths,
    *,
    output: str | Path | None = None,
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
    if output and Path(output).suffix.lower() not in FORMATS:
        raise UsageError(f"{output}: has no known format; end the name in {', '.join(FORMATS)}")
    if not 30 <= dpi <= 600:
        raise UsageError("--dpi must be from 30 to 600")
    inputs = Inputs(
        reference=reference,
        run=run,
        allow_seen=True,
        label_options=label_options,
        detection=detection,
    )
    paths = as_paths(paths)
    results = one_recording(load_results(paths, inputs, audio=audio, about=recording), recording)
    (name,), (duration,) = results.recordings, results.durations.tolist()
    stop = duration if end is None else min(end, duration)
    if not 0 <= start <= stop - 0.001:
        raise UsageError(
            f"{name}: lasts {duration:g} s; give --start and a later --end within that"
        )
    target = Path(output or DEFAULT_FOLDER / f"{stem(name)}.png")
    protect_inputs(target, [*inputs.files(paths), *results.paths.values()])

    shown = excerpt(results, 0, start, stop)
    if shown.fault:
        log.warning("no spectrogram for %s", shown.fault)
    if results.trial.seen:
        log.warning("the model was trained or validated on %s", name)
    with style.styled(), replacing(target) as draft:
        format = target.suffix.lower().removeprefix(".")
        draft.write_bytes(style.encode(draw(Timeline(shown)), format, dpi=dpi))
    return target
