"""Read the inputs of a command that scores or shows a system's output."""

from dataclasses import replace

from sedtool.detection.options import DetectionOptions
from sedtool.execution.jobs import map_many
from sedtool.io.scoring.inputs import ScoringInputs, ScoringPaths


def read_inputs(
    paths: ScoringPaths,
    detection: DetectionOptions,
    *,
    run: int | None = None,
    operating_points: bool = False,
) -> ScoringInputs:
    """The inputs as `io` reads them, on all cores, with the user's detection options applied."""
    inputs = paths.read(run=run, operating_points=operating_points, mapper=map_many)
    if all(value is None for value in detection.values()):
        return inputs
    from sedtool.detection.overrides import with_options  # Event tables start sooner without it.

    systems = [[with_options(output, detection) for output in runs] for runs in inputs.systems]
    return replace(inputs, systems=systems)
