"""`clips`: detections as short files, for a person to check and correct."""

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
from sedtool.io.writer.generated_folder import GeneratedFolder
from sedtool.reporting.cutting import choose_events, cut_clips
from sedtool.reporting.results import results_to_check


def clips(
    paths: Paths,
    *,
    output: str | Path | None = None,
    force: bool = False,
    audio: str | Path | None = None,
    uncertain: int | None = None,
    confident: int | None = None,
    padding: float = 1.0,
    run: int | None = None,
    label_options: LabelOptions = DEFAULTS,
    **detection: Unpack[DetectionOptions],
) -> Path:
    """Cut detections into a folder for each class, each with a Raven table, and return the root.

    `uncertain` and `confident` keep only that many of each class, with the lowest and the highest
    scores. `padding` is the seconds of audio on either side. The label options `only` and `ignore`
    choose the events to cut; a clip's table always lists all that was detected in it.
    """
    if not 0 <= padding <= 60:
        raise UsageError("--padding must be from 0 to 60 seconds")
    paths, all_classes = as_strings(paths), label_options.with_all_classes()
    given = ScoringPaths([paths], guide=detection.get("long"), label_options=all_classes)
    target = output or DEFAULT_FOLDER / "clips"
    folder = GeneratedFolder(target, "clips", inputs=given.files(), force=force, curated=True)
    folder.check()

    inputs = read_inputs(given, detection, run=run)
    results = results_to_check(inputs, AudioLookup(audio, near=paths))
    classes = results.chosen_classes(label_options)
    chosen = choose_events(results.detected, classes, uncertain, confident)
    cut_clips(results, chosen, folder, padding)
    return folder.path
