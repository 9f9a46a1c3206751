"""`synth`: isolated clips in, a labelled data set out."""

import logging
from pathlib import Path

from sedtool.io.store.workspace import DEFAULT_FOLDER, digest_of, file_state
from sedtool.io.writer.generated_folder import GeneratedFolder
from sedtool.synthesis.dataset import SyntheticDataset
from sedtool.synthesis.settings import SynthSettings

log = logging.getLogger(__name__)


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
    moving: float = 0,
    speed: tuple[float, float] = (10, 40),
    directions: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    force: bool = False,
) -> Path:
    """Mix `clips` into `scenes` recordings of `duration` seconds, and return their folder.

    `clips` has one subfolder per class, or is a table of `path`, `label` and maybe `fold`.
    `density` counts clips a minute; `snr` is a range in dB. What is `trim` dB below a clip's peak
    is silence, and over `max_gap` seconds of it split an event. Directions come from a SOFA file
    of `responses`, or from an `array` in free field or in a `room` whose size is given in metres.
    The share `moving` of the clips circles the array, at a `speed` in degrees a second.
    """
    options = {k: v for k, v in locals().items() if k not in ("output", "jobs", "force")}
    dataset = SyntheticDataset(SynthSettings(**options))
    inputs = dataset.inputs()
    digest = digest_of(ascii((options, dataset.clips)), [file_state(path) for path in inputs])
    path = Path(output or DEFAULT_FOLDER / f"scenes-{digest[:12]}")
    folder = GeneratedFolder(path, "synth", inputs=inputs, force=force)
    if folder.is_current(digest):
        log.info("%s is up to date", path)
        path.touch()
    else:
        with folder.draft(digest=digest, settings=options) as draft:
            dataset.write(draft, jobs=jobs)
    return path
