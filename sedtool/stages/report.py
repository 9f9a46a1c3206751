"""`report`: results as a page to look at and listen to."""

from pathlib import Path
from typing import Unpack

from sedtool.core.errors import UsageError
from sedtool.core.labels import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_paths
from sedtool.detection.options import DetectionOptions
from sedtool.evaluation.loading import Inputs
from sedtool.io.atomic import protect_inputs, replacing
from sedtool.io.store.workspace import DEFAULT_FOLDER
from sedtool.reporting.loading import load_results
from sedtool.reporting.page import render_page

MOST_EXCERPTS = 1000


def report(
    paths: Paths,
    *,
    output: str | Path | None = None,
    reference: str | Path | None = None,
    audio: str | Path | None = None,
    title: str = "Sound event report",
    excerpts: int = 24,
    allow_seen: bool = False,
    run: int | None = None,
    label_options: LabelOptions = DEFAULTS,
    **detection: Unpack[DetectionOptions],
) -> Path:
    """Write one HTML page from probabilities or event tables, and return its path.

    `reference` is needed for scores unless the probabilities carry one, and `audio` if the
    recordings are not where the input says. At most `excerpts` stretches are shown.
    """
    if not 1 <= excerpts <= MOST_EXCERPTS:
        raise UsageError(f"--excerpts must be from 1 to {MOST_EXCERPTS}")
    inputs = Inputs(
        reference=reference,
        run=run,
        allow_seen=allow_seen,
        label_options=label_options,
        detection=detection,
    )
    paths = as_paths(paths)
    results = load_results(paths, inputs, audio=audio)
    target = Path(output or DEFAULT_FOLDER / f"report-{paths[0].stem.strip('-') or 'stdin'}.html")
    protect_inputs(target, [*inputs.files(paths), *results.paths.values()])
    with replacing(target) as draft:
        page = render_page(results, title=title, excerpts=excerpts)
        draft.write_text(page, encoding="utf-8", errors="replace")
    return target
