"""A whole data set of scenes: its audio, its folds and its table of labels."""

import csv
import logging
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.core.wording import first_few
from sedtool.execution.jobs import run_jobs
from sedtool.io.annotations.sheet import escape_formula
from sedtool.io.audio.wav import write_wav
from sedtool.io.datasets import microphone_arrays
from sedtool.synthesis import backgrounds, sources
from sedtool.synthesis.microphones import ARRAYS, find_microphones
from sedtool.synthesis.responses import Responses, free_field, measured, simulated_room
from sedtool.synthesis.scene import Mixer, Placement
from sedtool.synthesis.settings import SynthSettings

log = logging.getLogger(__name__)

CLIPS_IN_MEMORY = 256
DEFAULT_RT60 = 0.3


class SyntheticDataset:
    """The scenes that `settings` describe. Creating it only finds the clips and backgrounds."""

    def __init__(self, settings: SynthSettings) -> None:
        self.settings = settings
        self.clips = sources.find_clips(Path(settings.clips))
        given = settings.backgrounds
        self.backgrounds = backgrounds.find_backgrounds(Path(given)) if given else []

    def inputs(self) -> list[Path]:
        """Every file that is read."""
        settings = self.settings
        table = sources.clip_table(Path(settings.clips))
        others = (table, settings.responses, None if settings.array in ARRAYS else settings.array)
        return [*(c.path for c in self.clips), *self.backgrounds, *map(Path, filter(None, others))]

    def write(self, folder: Path, *, jobs: int | None) -> None:
        """Fill an empty folder, in the plain layout."""
        settings, count = self.settings, self.settings.scenes
        pools = sources.clips_by_fold(
            self.clips, settings.folds, np.random.default_rng(settings.seed)
        )
        if count < len(pools):
            raise UsageError(f"{count} scenes cannot fill {len(pools)} folds; raise --scenes")
        shares = backgrounds.share_backgrounds(self.backgrounds, len(pools))
        parts = dict(zip(pools, shares, strict=True))
        load = partial(
            sources.load, rate=settings.rate, depth=settings.trim, max_gap=settings.max_gap
        )
        responses = _responses(settings)
        mixer = Mixer(settings, responses, lru_cache(CLIPS_IN_MEMORY)(load))
        shape = (round(settings.duration * settings.rate), responses.channels if responses else 1)
        # Fold after fold, so that the clips in memory are the ones needed next.
        folds = [list(pools)[number * len(pools) // count] for number in range(count)]
        names = [f"audio/scene{number + 1:0{len(str(count))}}.wav" for number in range(count)]

        def render(number: int) -> tuple[list[Placement], int]:
            rng, fold = np.random.default_rng([settings.seed, number]), folds[number]
            if parts[fold]:
                part = parts[fold][rng.integers(len(parts[fold]))]
                background = backgrounds.recorded(part, *shape, settings.rate, rng)
            else:
                background = backgrounds.noise(*shape, settings.rate, rng)
            audio, placements, unplaced = mixer.mix(background, pools[fold], rng)
            write_wav(folder / names[number], np.rint(audio * 32767).astype("i2"), settings.rate)
            return placements, unplaced

        (folder / "audio").mkdir()
        results = run_jobs(render, range(count), title="mixing", jobs=jobs)
        scenes = [placements for placements, _ in results]
        located = settings.directions and responses is not None
        _write_labels(folder / "labels.tsv", names, folds, scenes, located=located)
        if settings.array in microphone_arrays.ARRAYS:
            (folder / microphone_arrays.SETTINGS).write_text(f'array = "{settings.array}"\n')
        self._report(scenes, unplaced=sum(unplaced for _, unplaced in results))

    def _report(self, scenes: Sequence[Sequence[Placement]], *, unplaced: int) -> None:
        placed = [placement for placements in scenes for placement in placements]
        events, used = sum(len(p.events) for p in placed), len({p.clip for p in placed})
        log.info(
            "%d scenes with %d events, from %d of %d clips",
            *(len(scenes), events, used, len(self.clips)),
        )
        if whole := sorted({p.clip.name for p in placed if p.never_quiet}):
            log.warning(
                "%d clips never fall quiet (%s), so each is labelled as one event from end to end; "
                "unless the sound lasts that long, train on the clips themselves with "
                "`extract --tags-from-folders`",
                *(len(whole), first_few(whole)),
            )
        if unplaced > len(placed) / 10:
            log.info("%d more clips found no room; raise --polyphony or lower --density", unplaced)


def _responses(settings: SynthSettings) -> Responses | None:
    if settings.responses:
        return measured(Path(settings.responses), settings.rate)
    if not settings.array:
        return None
    microphones = find_microphones(settings.array)
    if settings.room:
        rt60 = settings.rt60 or DEFAULT_RT60
        return simulated_room(microphones, settings.rate, size=settings.room, rt60=rt60)
    return free_field(microphones, settings.rate)


def _write_labels(
    path: Path,
    names: Sequence[str],
    folds: Sequence[int | None],
    scenes: Sequence[Sequence[Placement]],
    *,
    located: bool,
) -> None:
    """Write our table, with the clip that each event came from, so that it can be credited."""
    columns = ["filename", "onset", "offset", "event_label"]
    if located:
        columns += ["azimuth", "elevation"]
    if None not in folds:
        columns.append("fold")
    columns += ["snr", "source_clip"]
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table = csv.DictWriter(
            file, columns, extrasaction="ignore", delimiter="\t", lineterminator="\n"
        )
        table.writeheader()
        for name, fold, placements in zip(names, folds, scenes, strict=True):
            scene = {"filename": name, "fold": fold}
            rows = [(e, p) for p in placements for e in (p.located if located else p.events)]
            for event, placed in sorted(rows, key=lambda pair: pair[0].onset):
                texts = {"event_label": event.label, "source_clip": placed.clip.name}
                cells = {column: escape_formula(text) for column, text in texts.items()}
                table.writerow(scene | vars(event) | cells | {"snr": placed.snr})
            if not rows:
                table.writerow(scene)
