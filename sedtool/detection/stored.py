"""What probabilities files hold for each recording: its tracks, and how to find events in them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sedtool.core.errors import InputError, UsageError
from sedtool.core.grid import TimeGrid
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.detection.aligning import on_grid, twins
from sedtool.detection.options import override
from sedtool.io.store.container import Rows
from sedtool.io.store.probabilities import ProbabilitiesFile, TrackKey


@dataclass(frozen=True)
class Scored:
    """What one run predicted for one recording. The tracks are read when sliced."""

    recording: Recording
    classes: tuple[str, ...]
    grid: TimeGrid
    settings: DetectionSettings
    seen: bool
    activity: Rows
    long: Rows | None
    directions: Rows | None


def runs_in(files: Iterable[ProbabilitiesFile]) -> list[int]:
    return sorted({run for file in files for run in file.info.runs})


def choose_run(runs: list[int], run: int | None) -> int:
    """`run` if it is among `runs`, or the only one."""
    if run in runs or (run is None and len(runs) == 1):
        return run or runs[0]
    fact = "several runs" if run is None else f"no run {run}"
    raise UsageError(f"the input has {fact}; choose from {', '.join(map(str, runs))} with --run")


def track_roles(tracks: Sequence[TrackKey]) -> list[TrackKey | None]:
    """Of one run's tracks: the one to threshold, the long model's, and the one with directions."""
    activity = sorted((k for k in tracks if k.output == "activity"), key=lambda k: k.role == "long")
    long = [key for key in activity[1:] if key.role == "long"]
    directions = [key for key in tracks if key.output == "direction"]
    directions.sort(key=lambda key: key.role != "direction")
    return [keys[0] if keys else None for keys in (activity, long, directions)]


def scored_recordings(
    files: Sequence[ProbabilitiesFile], run: int, options: Mapping[str, Any] | None = None
) -> Iterator[Scored]:
    """The recordings of one run, with `options` in place of the stored detection settings.

    Files may hold different recordings (shards, folds) or different roles for the same ones.
    """
    options = {name: value for name, value in (options or {}).items() if value is not None}
    guide = (
        _Guide(ProbabilitiesFile(options.pop("long")), run, files) if "long" in options else None
    )
    if guide and ("threshold" in options or options.setdefault("adaptive", "prior") == "off"):
        raise UsageError("--long sets the thresholds; drop it, or --threshold or --adaptive off")
    if guide:
        options.setdefault("min_score", 0.0)  # The model's own would overrule a low threshold.
    resolved: dict[tuple[int, str], DetectionSettings] = {}
    for name, held in _holders(files, run).items():
        keys = track_roles(list(held))
        if keys[0] is None:
            path = next(iter(held.values()))[0].path
            raise InputError(f"{path}: holds directions alone; add a detector's probabilities")
        file, recording = held[keys[0]]
        _check_alike(file, recording, list(held.values()))
        stored = file.detection(recording)
        smoothing = held[keys[2] or keys[0]][0].detection(recording).smoothing
        if (id(stored), smoothing) not in resolved:
            own = override(replace(stored, smoothing=smoothing), options, file.info.classes)
            resolved[id(stored), smoothing] = own
        settings = resolved[id(stored), smoothing]
        long, directions = (held[k][0].track(recording, k) if k else None for k in keys[1:])
        seen = any(name in holder.info.seen for holder, _ in held.values())
        activity = file.track(recording, keys[0])
        if guide:
            twin = guide.recordings[name]
            long = on_grid(guide.file, twin, guide.key, file.info.grid, len(activity))
            seen |= twin.name in guide.file.info.seen
        if long is None and options.get("adaptive", "off") != "off":
            raise InputError(f"{file.path}: has no long model's track to adapt to; give --long")
        yield Scored(
            recording, file.info.classes, file.info.grid, settings, seen, activity, long, directions
        )


class _Guide:
    """The file that thresholds adapt to: its long model if it has one, or else its detector."""

    def __init__(
        self, file: ProbabilitiesFile, run: int, guided: Sequence[ProbabilitiesFile]
    ) -> None:
        runs = file.info.runs
        run = runs[0] if len(runs) == 1 else run
        activity, long, _ = track_roles([key for key in file.info.tracks if key.run == run])
        if (key := long or activity) is None:
            raise InputError(f"{file.path}: has no class probabilities for run {run}; give another")
        self.file, self.key = file, key
        self.recordings = {name: r for each in guided for name, r in twins(each, file).items()}


def _holders(
    files: Sequence[ProbabilitiesFile], run: int
) -> dict[str, dict[TrackKey, tuple[ProbabilitiesFile, Recording]]]:
    """For each recording's name, which file holds each of its tracks."""
    holders: dict[str, dict[TrackKey, tuple[ProbabilitiesFile, Recording]]] = {}
    for file in files:
        for key in (key for key in file.info.tracks if key.run == run):
            for recording in file.info.recordings:
                other, _ = holders.setdefault(recording.name, {}).setdefault(key, (file, recording))
                if other.digest != file.digest:
                    raise InputError(
                        f"{file.path}: scores {recording.name}, and so does {other.path}; "
                        "give one of them, or average them with `sedtool combine`"
                    )
    return holders


def _check_alike(
    file: ProbabilitiesFile,
    recording: Recording,
    others: Sequence[tuple[ProbabilitiesFile, Recording]],
) -> None:
    for other, twin in others:
        ours = (file.info.classes, file.info.hop, recording.duration)
        if (other.info.classes, other.info.hop, twin.duration) != ours:
            raise InputError(
                f"{other.path}: has other classes or frames for {recording.name} than {file.path}; "
                "give probabilities made from the same recordings and classes"
            )
