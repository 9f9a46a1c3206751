from pathlib import Path
from typing import Annotated

from typer import Argument

import sedtool
from sedtool.cli.options import FLAG, Force, Jobs, Output, Seed, option, print_paths

SCENES, CLIPS, SPACE = "Scenes", "Clips", "Directions"


def synth(
    clips: Annotated[
        Path,
        Argument(help="A folder with one subfolder per class, or a table of path, label and fold."),
    ],
    output: Output = None,
    scenes: Annotated[int, option("N", "Number of scenes to make.", panel=SCENES)] = 80,
    duration: Annotated[float, option("SECONDS", "Length of each scene.", panel=SCENES)] = 30,
    rate: Annotated[int, option("HZ", "Sample rate in Hz.", panel=SCENES)] = 44_100,
    density: Annotated[
        float, option("PER_MINUTE", "Average number of clips per minute.", panel=SCENES)
    ] = 12,
    polyphony: Annotated[int, option("N", "The most clips that play at once.", panel=SCENES)] = 2,
    snr: Annotated[
        tuple[float, float],
        option("LOW HIGH", "Range of a clip's level over the background, in dB.", panel=SCENES),
    ] = (6, 30),
    backgrounds: Annotated[
        Path | None,
        option(
            "PATH",
            "A recording, or a folder of them, in which none of the classes occurs.",
            shown_default="coloured noise",
            panel=SCENES,
        ),
    ] = None,
    folds: Annotated[
        int | None,
        option(
            "N",
            "Number of folds. Each clip is used in one fold only.",
            shown_default="the table's, or else 4",
            panel=CLIPS,
        ),
    ] = None,
    trim: Annotated[
        float,
        option("DB", "Treat what is this many dB below a clip's peak as silence.", panel=CLIPS),
    ] = 30,
    max_gap: Annotated[
        float,
        option(
            "SECONDS", "Split a clip into two events at a silence longer than this.", panel=CLIPS
        ),
    ] = 0.3,
    responses: Annotated[
        Path | None, option("FILE", "A SOFA file of measured impulse responses.", panel=SPACE)
    ] = None,
    array: Annotated[
        str | None,
        option(
            "NAME|FILE",
            "Microphones to simulate: stereo, tetrahedral, foa, or a file of x y z in metres.",
            panel=SPACE,
        ),
    ] = None,
    room: Annotated[
        tuple[float, float, float] | None,
        option(
            "X Y Z",
            "Put the array in a room of this size in metres.",
            shown_default="free field",
            panel=SPACE,
        ),
    ] = None,
    rt60: Annotated[
        float | None,
        option("SECONDS", "The room's reverberation time.", shown_default="0.3", panel=SPACE),
    ] = None,
    moving: Annotated[
        float,
        option(
            "SHARE",
            "Share of the clips, from 0 to 1, that circle the microphones as they sound.",
            panel=SPACE,
        ),
    ] = 0,
    speed: Annotated[
        tuple[float, float],
        option(
            "LOW HIGH",
            "Range of a moving clip's speed, in degrees of azimuth a second.",
            panel=SPACE,
        ),
    ] = (10, 40),
    directions: Annotated[
        bool, option(FLAG, "Write the directions into the labels.", panel=SPACE)
    ] = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Mix isolated clips into strongly labelled soundscapes.

    Example: sedtool synth clips/ -o scenes/ | sedtool extract | sedtool train
    """
    print_paths([sedtool.synth(**locals())])
