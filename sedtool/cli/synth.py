from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sedtool
from sedtool.cli.options import FLAG, Force, Jobs, Output, Seed, print_paths

SCENES, CLIPS, SPACE = "Scenes", "Clips", "Directions"


def synth(
    clips: Annotated[
        Path,
        Argument(help="A folder with one subfolder per class, or a table of path, label and fold."),
    ],
    output: Output = None,
    scenes: Annotated[
        int, Option(metavar="N", help="Number of scenes to make.", rich_help_panel=SCENES)
    ] = 80,
    duration: Annotated[
        float, Option(metavar="SECONDS", help="Length of each scene.", rich_help_panel=SCENES)
    ] = 30,
    rate: Annotated[
        int, Option(metavar="HZ", help="Sample rate in Hz.", rich_help_panel=SCENES)
    ] = 44_100,
    density: Annotated[
        float,
        Option(
            metavar="PER_MINUTE", help="Average number of clips per minute.", rich_help_panel=SCENES
        ),
    ] = 12,
    polyphony: Annotated[
        int, Option(metavar="N", help="The most clips that play at once.", rich_help_panel=SCENES)
    ] = 2,
    snr: Annotated[
        tuple[float, float],
        Option(
            metavar="LOW HIGH",
            help="Range of a clip's level over the background, in dB.",
            rich_help_panel=SCENES,
        ),
    ] = (6, 30),
    backgrounds: Annotated[
        Path | None,
        Option(
            metavar="PATH",
            help="A recording, or a folder of them, in which none of the classes occurs.",
            show_default="coloured noise",
            rich_help_panel=SCENES,
        ),
    ] = None,
    folds: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Number of folds. Each clip is used in one fold only.",
            show_default="the table's, or else 4",
            rich_help_panel=CLIPS,
        ),
    ] = None,
    trim: Annotated[
        float,
        Option(
            metavar="DB",
            help="Treat what is this many dB below a clip's peak as silence.",
            rich_help_panel=CLIPS,
        ),
    ] = 30,
    max_gap: Annotated[
        float,
        Option(
            metavar="SECONDS",
            help="Split a clip into two events at a silence longer than this.",
            rich_help_panel=CLIPS,
        ),
    ] = 0.3,
    responses: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="A SOFA file of measured impulse responses.", rich_help_panel=SPACE
        ),
    ] = None,
    array: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="Microphones to simulate: stereo, tetrahedral, foa, or a file of x y z in metres.",
            rich_help_panel=SPACE,
        ),
    ] = None,
    room: Annotated[
        tuple[float, float, float] | None,
        Option(
            metavar="X Y Z",
            help="Put the array in a room of this size in metres.",
            show_default="free field",
            rich_help_panel=SPACE,
        ),
    ] = None,
    rt60: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="The room's reverberation time.",
            show_default="0.3",
            rich_help_panel=SPACE,
        ),
    ] = None,
    moving: Annotated[
        float,
        Option(
            metavar="SHARE",
            help="Share of the clips, from 0 to 1, that circle the microphones as they sound.",
            rich_help_panel=SPACE,
        ),
    ] = 0,
    speed: Annotated[
        tuple[float, float],
        Option(
            metavar="LOW HIGH",
            help="Range of a moving clip's speed, in degrees of azimuth a second.",
            rich_help_panel=SPACE,
        ),
    ] = (10, 40),
    directions: Annotated[
        bool,
        Option(metavar=FLAG, help="Write the directions into the labels.", rich_help_panel=SPACE),
    ] = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Mix isolated clips into strongly labelled soundscapes.

    Example: sedtool synth clips/ -o scenes/ | sedtool extract | sedtool train
    """
    print_paths([sedtool.synth(**locals())])
