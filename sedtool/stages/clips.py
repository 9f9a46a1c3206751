"""`clips`: detections as short files, for a person to check and correct."""

import logging
from pathlib import Path
from typing import Unpack

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.core.events import EventTable
from sedtool.core.labels import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_paths
from sedtool.detection.options import DetectionOptions
from sedtool.evaluation.loading import Inputs
from sedtool.execution.progress import progress
from sedtool.io.names import stem
from sedtool.io.store.made_folder import MadeFolder
from sedtool.io.store.workspace import DEFAULT_FOLDER
from sedtool.reporting.cutting import cut_clip, file_names, first_of_each_class
from sedtool.reporting.loading import load_results

log = logging.getLogger(__name__)


def clips(
    paths: Paths,
    *,
    output: str | Path | None = None,
    audio: str | Path | None = None,
    uncertain: int | None = None,
    confident: int | None = None,
    padding: float = 1.0,
    run: int | None = None,
    label_options: LabelOptions = DEFAULTS,
    **detection: Unpack[DetectionOptions],
) -> Path:
    """Cut detections into a folder a class, each with a Raven table, and return the root.

    `uncertain` and `confident` keep only so many of each class, with the lowest and the highest
    scores. `padding` is the seconds of audio on either side.
    """
    if not 0 <= padding <= 60:
        raise UsageError("--padding must be from 0 to 60 seconds")
    inputs = Inputs(run=run, label_options=label_options, detection=detection)
    results = load_results(as_paths(paths), inputs, audio=audio, judged=False)
    for note in results.notes:
        log.warning("%s", note)
    events = results.detected
    chosen = _chosen(events, uncertain, confident)
    folders, stems = file_names(events.classes), file_names(map(stem, events.recordings))
    order = np.argsort(events.recording, kind="stable")
    edges = events.recording[order].searchsorted(np.arange(len(events.recordings) + 1))
    audio_of = {i: results.audio(events.recordings[i]) for i in set(events.recording[chosen])}

    made = MadeFolder(Path(output or DEFAULT_FOLDER / "clips"), "clips")
    sources: dict[str, dict] = {}
    with made.replacing(sources=sources) as draft, progress("cutting", chosen.sum()) as advance:
        for index, path in sorted(audio_of.items()):
            rows = order[edges[index] : edges[index + 1]]
            own = events.rows(rows)
            for row in np.flatnonzero(chosen[rows]).tolist():
                milliseconds = round(1000 * own.onset[row])
                name = f"{folders[own.label[row]]}/{stems[index]}_{milliseconds:08}ms"
                name += f"_{row}.wav" if f"{name}.wav" in sources else ".wav"
                (draft / name).parent.mkdir(exist_ok=True)
                start = cut_clip(path, own, row, draft / name, padding=padding)
                sources[name] = {"recording": events.recordings[index], "start": start}
                advance()
    log.info("%d of %d detections, from %d recordings", len(sources), len(events), len(audio_of))
    return made.path


def _chosen(events: EventTable, uncertain: int | None, confident: int | None) -> np.ndarray:
    if (uncertain is None and confident is None) or not len(events):
        return np.ones(len(events), dtype=bool)
    if events.score is None:
        raise UsageError("the events have no scores to rank by; drop --uncertain and --confident")
    lowest = first_of_each_class(events, events.score, uncertain or 0)
    return lowest | first_of_each_class(events, -events.score, confident or 0)
