"""`review`: a local page on which a person says yes, no or unsure to detections."""

import logging
from pathlib import Path
from typing import Unpack

from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_strings
from sedtool.detection.options import DetectionOptions
from sedtool.evaluation.inputs import read_inputs
from sedtool.io.audio.clock import DEFAULT_PATTERN
from sedtool.io.audio.origins import Origins
from sedtool.io.datasets.audio_lookup import AudioLookup
from sedtool.io.scoring.inputs import ScoringPaths
from sedtool.reporting.results import results_to_check
from sedtool.reviewing.detections import reviewable
from sedtool.reviewing.server import ReviewServer
from sedtool.reviewing.session import ReviewSession
from sedtool.reviewing.store import VerdictFile
from sedtool.reviewing.views import ReviewViews

log = logging.getLogger(__name__)


def review(
    paths: Paths,
    *,
    output: str | Path = "verdicts.tsv",
    audio: str | Path | None = None,
    order: str = "best",
    count: int = 50,
    seed: int = 0,
    port: int = 0,
    browser: bool = True,
    sites: str | Path | None = None,
    site_pattern: str | None = None,
    time_pattern: str = DEFAULT_PATTERN,
    run: int | None = None,
    label_options: LabelOptions = DEFAULTS,
    **detection: Unpack[DetectionOptions],
) -> Path:
    """Serve the review page until Finish is pressed, and return the verdict file.

    It offers `count` detections of each class that have no verdict in `output` yet, in the `order`
    "best", "uncertain" or "random". The page's address is logged as a warning. `port` 0 takes any
    free one. The label options `only` and `ignore` choose the classes to review.
    """
    paths, all_classes = as_strings(paths), label_options.with_all_classes()
    given = ScoringPaths([paths], guide=detection.get("long"), label_options=all_classes)
    file = VerdictFile(output, inputs=given.files())
    inputs = read_inputs(given, detection, run=run)
    results = results_to_check(inputs, AudioLookup(audio, near=paths))
    names, roots = results.detected.recordings, [audio] if audio else []
    origins = Origins(names, results.audio_paths, roots, sites, site_pattern, time_pattern)
    origins.start_if_known(names[0])  # A bad pattern is refused here, and not on the page.

    events = reviewable(results, results.chosen_classes(label_options), file)
    source = Path(paths[0]).name if str(paths[0]) != "-" else "stdin"
    session = ReviewSession(events, file, order=order, count=count, seed=seed, source=source)
    if not session.candidates:
        log.warning("nothing to review: none of the %d detections lacks a verdict", len(events))
        return file.path
    log.info("%d candidates, out of %d detections", len(session.candidates), len(events))
    ReviewServer(ReviewViews(session, results, origins), port=port).run(browser=browser)
    log.info("%d of %d candidates have a verdict", len(session.verdicts()), len(session.candidates))
    return file.path
