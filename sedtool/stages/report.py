"""`report`: results as a page to look at and listen to."""

from pathlib import Path
from typing import Unpack

from sedtool.core.errors import UsageError
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_strings
from sedtool.detection.options import DetectionOptions
from sedtool.evaluation.inputs import read_inputs
from sedtool.io.datasets.audio_lookup import AudioLookup
from sedtool.io.scoring.inputs import ScoringPaths
from sedtool.io.store.workspace import DEFAULT_FOLDER
from sedtool.io.writer.outputs import OutputFile, refuse_inputs
from sedtool.reporting.page import render_page
from sedtool.reporting.results import has_reference, make_results

MAX_EXCERPTS = 1000


def report(
    paths: Paths,
    *,
    output: str | Path | None = None,
    force: bool = False,
    reference: str | Path | None = None,
    checked: str | Path | None = None,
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
    if not 1 <= excerpts <= MAX_EXCERPTS:
        raise UsageError(f"--excerpts must be from 1 to {MAX_EXCERPTS}")
    paths = as_strings(paths)
    given = ScoringPaths(
        [paths],
        reference,
        guide=detection.get("long"),
        label_options=label_options,
        checked=checked,
    )
    default = DEFAULT_FOLDER / f"report-{Path(paths[0]).stem.strip('-') or 'stdin'}.html"
    file = OutputFile(output or default, "report", inputs=given.files(), force=force)

    inputs = read_inputs(given, detection, run=run)
    lookup = AudioLookup(audio, near=[*paths, reference])
    results = make_results(inputs, lookup, annotated=has_reference(inputs), allow_seen=allow_seen)
    refuse_inputs([file.path], results.audio_paths.values())
    results.check_reference()
    with file.draft() as draft:
        page = render_page(results, title=title, excerpts=excerpts)
        draft.write_text(page, encoding="utf-8", errors="replace")
    return file.path
