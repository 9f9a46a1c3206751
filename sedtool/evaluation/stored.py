"""Our own probabilities files as outputs, one for each run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.frames import FrameScores
from sedtool.detection.batches import detect_all
from sedtool.detection.levels import filter_levels
from sedtool.detection.stored import choose_run, runs_in, scored_recordings
from sedtool.evaluation.outputs import Found, Output
from sedtool.io.store.probabilities import ProbabilitiesFile


def stored_outputs(
    paths: Sequence[Path], run: int | None, detection: Mapping[str, Any]
) -> list[Output]:
    """Shards, folds and roles are put together. Runs stay apart, unless `run` picks one."""
    files = [ProbabilitiesFile(path) for path in paths]
    for file in files:
        if file.info.classes != files[0].info.classes:
            raise InputError(f"{file.path}: has other classes than {paths[0]}; score them apart")
    runs = runs_in(files)
    return [
        _output([file for file in files if number in file.info.runs], number, detection)
        for number in (runs if run is None else [choose_run(runs, run)])
    ]


def _output(files: Sequence[ProbabilitiesFile], run: int, detection: Mapping[str, Any]) -> Output:
    scored = {each.recording.name: each for each in scored_recordings(files, run, detection)}
    recordings = [each.recording for each in scored.values()]
    located = bool(scored) and all(each.directions is not None for each in scored.values())

    def detect(names: Sequence[str]) -> Found:
        found = detect_all(scored[name] for name in names)
        return found.events, found.frames

    def scores(name: str) -> FrameScores:
        own = scored[name]
        values = filter_levels(own.activity[:], own.grid, own.settings, own.classes)
        edges = own.grid.seconds(np.arange(len(values) + 1))
        return FrameScores(values, edges.clip(max=float(own.recording.duration)))

    guides = [ProbabilitiesFile(detection["long"])] if detection.get("long") else []
    left_out = dict.fromkeys(name for file in files for name in file.info.left_out)
    return Output(
        where=str(files[0].path) + (" and others" if files[1:] else ""),
        recordings=tuple(scored),
        classes=files[0].info.classes,
        detect=detect,
        scores=scores,
        located=located,
        run=run,
        references=[(str(file.path), file.references) for file in files],
        durations={each.name: float(each.duration) for each in recordings},
        folds={each.name: each.fold for each in recordings if each.fold is not None},
        seen=frozenset(name for name, each in scored.items() if each.seen),
        left_out=tuple(name for name in left_out if name not in scored),
        validated_on_test=any(file.info.validated_on_test for file in (*files, *guides)),
    )
