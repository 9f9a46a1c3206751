"""Put probabilities files together into one output for each run of a model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from sedtool.core.errors import InputError, UsageError
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.core.system_output import Prediction, SystemOutput
from sedtool.core.wording import first_few
from sedtool.io.names import match_names
from sedtool.io.store.probabilities import ProbabilitiesFile, TrackKey, choose_tracks

# For each of a recording's tracks: the file that holds it, and that file's entry for the recording.
TrackSources = dict[TrackKey, tuple[ProbabilitiesFile, Recording]]


def read_predictions(
    paths: Sequence[Path], *, run: int | None = None, guide: str | Path | None = None
) -> list[SystemOutput]:
    """An output for each run in the files, or only for `run`. No track is read yet.

    Files may hold different recordings (shards, folds), or different tracks of the same ones.
    `guide` is a further file, whose probabilities become each recording's guide track.
    """
    files = [ProbabilitiesFile(path) for path in paths]
    for file in files:
        check_classes(file.path, file.info.classes, files[0].path, files[0].info.classes)
    runs = sorted({number for file in files for number in file.info.runs})
    outputs = []
    for number in runs if run is None else [choose_run(runs, run)]:
        of_run = [file for file in files if number in file.info.runs]
        output = _output(of_run, number)
        outputs.append(_guided(output, of_run, ProbabilitiesFile(guide)) if guide else output)
    return outputs


def read_one_run(
    paths: Sequence[Path], *, run: int | None = None, guide: str | Path | None = None
) -> SystemOutput:
    """The output of `run`, which may be None only if the files hold a single run."""
    outputs = read_predictions(paths, run=run, guide=guide)
    choose_run((output.run for output in outputs), run)
    return outputs[0]


def choose_run(runs: Iterable[int | None], run: int | None) -> int:
    """`run` if it is among `runs`, or else the only run that there is."""
    numbers = sorted({number for number in runs if number is not None})
    if run in numbers or (run is None and len(numbers) == 1):
        return run or numbers[0]
    fact = "several runs" if run is None else f"no run {run}"
    raise UsageError(f"the input has {fact}; choose from {', '.join(map(str, numbers))} with --run")


def check_classes(path: Path, classes: Sequence[str], other: Path, expected: Sequence[str]) -> None:
    """Refuse the file at `path` unless it has the same classes as `other`."""
    if tuple(classes) != tuple(expected):
        odd = sorted(set(classes) ^ set(expected))
        raise InputError(
            f"{path}: has other classes than {other} (only one has {first_few(odd)}); "
            "train both on the same classes"
        )


def counterparts(file: ProbabilitiesFile, other: ProbabilitiesFile) -> dict[str, Recording]:
    """For the name of each recording in `file`, the same audio in `other`, which must have it."""
    check_classes(other.path, other.info.classes, file.path, file.info.classes)
    theirs = {recording.name: recording for recording in other.info.recordings}
    names = match_names((r.name for r in file.info.recordings), theirs, where=str(other.path))
    remedy = "predict both on the same recordings"
    if absent := [r.name for r in file.info.recordings if r.name not in names]:
        raise InputError(
            f"{other.path}: lacks {first_few(absent)}, which {file.path} has; {remedy}"
        )
    for ours in file.info.recordings:
        match = theirs[names[ours.name]]
        if ours.channels and match.channels:
            same = ours.fingerprint == match.fingerprint
        else:  # Ready-made frames have a fingerprint of their own, and a rounded duration.
            same = abs(ours.duration - match.duration) <= 2 * max(file.info.hop, other.info.hop)
        if not same:
            raise InputError(
                f"{other.path}: has other audio for {ours.name} than {file.path}; {remedy}"
            )
    return {name: theirs[match] for name, match in names.items()}


def _output(files: Sequence[ProbabilitiesFile], run: int) -> SystemOutput:
    """The output of one run, with each recording's tracks taken from the files that hold them."""
    choose = cache(choose_tracks)
    # Recordings share their settings as one object, by which `detection.batches` groups them.
    shared: dict[tuple[int, str], DetectionSettings] = {}
    predictions = {}
    for name, sources in _sources(files, run).items():
        keys = choose(tuple(sources))
        if "activity" not in keys:
            path = sources[keys["direction"]][0].path
            raise InputError(f"{path}: holds directions alone; add a detector's probabilities")
        file, recording = sources[keys["activity"]]
        _check_alike(file, recording, sources)
        settings = file.detection(recording)
        if "direction" in keys:
            smoothing = sources[keys["direction"]][0].detection(recording).smoothing
            if (id(settings), smoothing) not in shared:
                shared[id(settings), smoothing] = replace(settings, smoothing=smoothing)
            settings = shared[id(settings), smoothing]
        tracks = {kind: sources[key][0].track(recording, key, kind) for kind, key in keys.items()}
        seen = any(name in other.info.seen for other, _ in sources.values())
        predictions[name] = Prediction(recording, tracks, settings, seen)

    left_out = dict.fromkeys(name for file in files for name in file.info.left_out)
    curves = {(c.role, c.fold): c for file in files for c in file.info.curves if c.run == run}
    return SystemOutput(
        source=str(files[0].path) + (" and others" if files[1:] else ""),
        recordings=tuple(predictions),
        classes=files[0].info.classes,
        predictions=predictions,
        run=run,
        references={str(file.path): file.labels for file in files},
        left_out=tuple(name for name in left_out if name not in predictions),
        validated_on_test=any(file.info.validated_on_test for file in files),
        training_curves=tuple(curves.values()),
    )


def _guided(
    output: SystemOutput, files: Sequence[ProbabilitiesFile], guide: ProbabilitiesFile
) -> SystemOutput:
    """The output with guide tracks from another file: that file's guide, or else its activity."""
    run = guide.info.runs[0] if len(guide.info.runs) == 1 else output.run
    keys = choose_tracks(key for key in guide.info.tracks if key.run == run)
    if (key := keys.get("guide", keys.get("activity"))) is None:
        raise InputError(f"{guide.path}: has no class probabilities for run {run}; give another")
    matches = {name: r for file in files for name, r in counterparts(file, guide).items()}

    @cache
    def with_adaptive_thresholds(name: str) -> DetectionSettings:
        return replace(output.predictions[name].settings, adaptive="prior", min_score_adapts=True)

    # One recording stands for all that share its settings, so that they go on sharing them.
    example = {id(each.settings): name for name, each in output.predictions.items()}
    predictions = {}
    for name, each in output.predictions.items():
        track = guide.track(matches[name], key, "guide")
        tracks = {**each.tracks, "guide": track.resampled(each.activity.grid, len(each.activity))}
        settings = each.settings
        if "guide" not in each.tracks or settings.adaptive == "off":
            settings = with_adaptive_thresholds(example[id(settings)])
        seen = each.seen or matches[name].name in guide.info.seen
        predictions[name] = Prediction(each.recording, tracks, settings, seen)
    validated_on_test = output.validated_on_test or guide.info.validated_on_test
    return replace(output, predictions=predictions, validated_on_test=validated_on_test)


def _sources(files: Sequence[ProbabilitiesFile], run: int) -> dict[str, TrackSources]:
    sources: dict[str, TrackSources] = defaultdict(dict)
    for file in files:
        for key in (key for key in file.info.tracks if key.run == run):
            for recording in file.info.recordings:
                other, _ = sources[recording.name].setdefault(key, (file, recording))
                if other.digest != file.digest:
                    raise InputError(
                        f"{file.path}: has probabilities for {recording.name}, and so does "
                        f"{other.path}; give one of them, or average them with `sedtool combine`"
                    )
    return sources


def _check_alike(file: ProbabilitiesFile, recording: Recording, sources: TrackSources) -> None:
    for other, theirs in sources.values():
        if (other.info.hop, theirs.duration) != (file.info.hop, recording.duration):
            raise InputError(
                f"{other.path}: has other frames for {recording.name} than {file.path}; "
                "give probabilities made from the same recordings and features"
            )
