"""Open probabilities files in order to detect events in them."""

import logging

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths, as_paths
from sedtool.core.system_output import Prediction
from sedtool.detection.options import DetectionOptions
from sedtool.detection.overrides import with_options
from sedtool.io.store.predictions import read_one_run

log = logging.getLogger(__name__)


def read_for_detection(
    paths: Paths, run: int | None, options: DetectionOptions
) -> list[Prediction]:
    """Each recording's tracks, with the user's options in place of the model's settings."""
    if not (files := as_paths(paths)):
        raise UsageError("nothing to detect in; give a probabilities file")
    output = with_options(read_one_run(files, run=run, guide=options.get("long")), options)
    if seen := [name for name, prediction in output.predictions.items() if prediction.seen]:
        log.warning("the model has seen %d of these recordings, such as %s", len(seen), seen[0])
    return list(output.predictions.values())
