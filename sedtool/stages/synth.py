"""`synth`: isolated clips in, a labelled data set out."""

import csv
import logging
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.execution.executors import workers
from sedtool.execution.progress import progress
from sedtool.execution.threads import as_finished
from sedtool.io.annotations.sheet import as_text
from sedtool.io.audio.wav import write_wav
from sedtool.io.store.made_folder import MadeFolder
from sedtool.io.store.workspace import DEFAULT_FOLDER, digest_of, file_state
from sedtool.synthesis import backgrounds as beds
from sedtool.synthesis import sources
from sedtool.synthesis.microphones import ARRAYS, find_microphones
from sedtool.synthesis.responses import Responses, free_field, measured, simulated_room
from sedtool.synthesis.scene import Mixer, Placement

log = logging.getLogger(__name__)

CLIPS_IN_MEMORY = 256
DEFAULT_RT60 = 0.3
LIMITS = {
    "scenes": (1, 1_000_000),
    "duration": (0.5, 600),
    "rate": (8_000, 384_000),
    "density": (0, 6_000),
    "polyphony": (1, 100),
    "snr": (-40, 80),
    "folds": (1, 100),
    "trim": (1, 120),
    "max_gap": (0, 600),
    "room": (1, 100),
    "rt60": (0.05, 5),
}


def synth(
    clips: str | Path,
    *,
    output: str | Path | None = None,
    scenes: int = 80,
    duration: float = 30,
    rate: int = 44_100,
    density: float = 12,
    polyphony: int = 2,
    snr: tuple[float, float] = (6, 30),
    backgrounds: str | Path | None = None,
    folds: int | None = None,
    trim: float = 30,
    max_gap: float = 0.3,
    responses: str | Path | None = None,
    array: str | Path | None = None,
    room: tuple[float, float, float] | None = None,
    rt60: float | None = None,
    directions: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    force: bool = False,
) -> Path:
    """Mix `clips` into `scenes` recordings of `duration` seconds, and return their folder.

    `clips` is a folder with a folder a class, or a table of `path`, `label` and maybe `fold`.
    `density` counts clips a minute; `snr` is a range in dB. What is `trim` dB below a clip's peak
    is silence, and over `max_gap` seconds of it split an event. Directions come from a SOFA file
    of `responses`, or from an `array` in free field or in a `room` whose size is given in metres.
    """
    settings = {k: v for k, v in locals().items() if k not in ("output", "jobs", "force")}
    _check(settings)
    found = sources.find_clips(Path(clips))
    bed_paths = beds.find_backgrounds(Path(backgrounds)) if backgrounds else []
    inputs = [*(clip.path for clip in found), *bed_paths]
    inputs += [Path(path) for path in (responses, array) if path and path not in ARRAYS]
    digest = digest_of(ascii((settings, found)), [file_state(p) for p in inputs if p.exists()])
    folder = Path(output or DEFAULT_FOLDER / f"scenes-{digest[:12]}")
    made = MadeFolder(folder, "synth")
    if not force and made.is_current(digest):
        log.info("%s is up to date", folder)
        folder.touch()
        return folder

    pools = sources.deal(found, folds, np.random.default_rng(seed))
    if scenes < len(pools):
        raise UsageError(f"{scenes} scenes cannot fill {len(pools)} folds; raise --scenes")
    stretches = dict(zip(pools, beds.share_backgrounds(bed_paths, len(pools)), strict=True))
    space = _responses(responses, array, room, rt60, rate)
    load = lru_cache(CLIPS_IN_MEMORY)(partial(sources.load, rate=rate, depth=trim, max_gap=max_gap))
    mixer = Mixer(
        rate=rate, density=density, polyphony=polyphony, snr=snr, responses=space, load=load
    )
    shape = (round(duration * rate), space.channels if space else 1)
    # Fold after fold, so that the clips in memory are the ones needed next.
    fold_of = [list(pools)[number * len(pools) // scenes] for number in range(scenes)]
    names = [f"audio/scene{number + 1:0{len(str(scenes))}}.wav" for number in range(scenes)]

    def render(number: int, draft: Path) -> tuple[list[Placement], int]:
        rng, fold = np.random.default_rng([seed, number]), fold_of[number]
        if own := stretches[fold]:
            background = beds.recorded(own[rng.integers(len(own))], *shape, rate, rng)
        else:
            background = beds.noise(*shape, rate, rng)
        audio, placements, unplaced = mixer.mix(background, pools[fold], rng)
        write_wav(draft / names[number], np.rint(audio * 32767).astype(np.int16), rate)
        return placements, unplaced

    with (
        made.replacing(digest=digest, settings=settings) as draft,
        workers(jobs, None) as (executor, ahead),
        progress("mixing", scenes) as advance,
    ):
        (draft / "audio").mkdir()
        contents: list[list[Placement]] = [[]] * scenes
        unplaced, job = 0, partial(render, draft=draft)
        for number, call in as_finished(executor, job, range(scenes), ahead=ahead):
            contents[number], left = call.result()
            unplaced += left
            advance()
        located = directions and space is not None
        _write_labels(draft / "labels.tsv", names, fold_of, contents, located=located)
        if array in ("tetrahedral", "foa"):
            (draft / "dataset.toml").write_text(f'array = "{array}"\n')

    placed = [placement for placements in contents for placement in placements]
    events, used = sum(len(p.events) for p in placed), len({p.clip for p in placed})
    log.info("%d scenes with %d events, from %d of %d clips", scenes, events, used, len(found))
    if unplaced > len(placed) / 10:
        log.info("%d more clips found no room; raise --polyphony or lower --density", unplaced)
    return folder


def _check(settings: dict[str, Any]) -> None:
    for name, (low, high) in LIMITS.items():
        if settings[name] is not None and not all(
            low <= value <= high for value in np.ravel(settings[name])
        ):
            raise UsageError(f"--{name.replace('_', '-')} must be from {low:,} to {high:,}")
    if settings["snr"][0] > settings["snr"][1]:
        raise UsageError("--snr takes the lower value first")
    if settings["responses"] and settings["array"]:
        raise UsageError("--responses and --array exclude each other; give one")
    for name, needed in (("room", "array"), ("rt60", "room")):
        if settings[name] and not settings[needed]:
            raise UsageError(f"--{name} needs --{needed}")


def _responses(
    sofa: str | Path | None,
    array: str | Path | None,
    room: tuple[float, ...] | None,
    rt60: float | None,
    rate: int,
) -> Responses | None:
    if sofa:
        return measured(Path(sofa), rate)
    if array and room:
        return simulated_room(find_microphones(array), rate, size=room, rt60=rt60 or DEFAULT_RT60)
    return free_field(find_microphones(array), rate) if array else None


def _write_labels(
    path: Path,
    names: list[str],
    folds: list[int | None],
    contents: list[list[Placement]],
    *,
    located: bool,
) -> None:
    """The last two columns say where each event came from, which crediting the clips needs."""
    columns = ["filename", "onset", "offset", "event_label"]
    columns += ["azimuth", "elevation"] * located + ["fold"] * (None not in folds)
    columns += ["snr", "source_clip"]
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table = csv.DictWriter(
            file, columns, extrasaction="ignore", delimiter="\t", lineterminator="\n"
        )
        table.writeheader()
        for name, fold, placements in zip(names, folds, contents, strict=True):
            scene = {"filename": name, "fold": fold}
            events = [(event, placed) for placed in placements for event in placed.events]
            for event, placed in sorted(events, key=lambda pair: pair[0].onset):
                texts = {"event_label": event.label, "source_clip": placed.clip.name}
                cells = {column: as_text(text) for column, text in texts.items()}
                table.writerow(scene | vars(event) | cells | {"snr": placed.snr})
            if not events:
                table.writerow(scene)
