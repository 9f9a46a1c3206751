"""Songs of one Bengalese finch, converted from their recorder's formats to FLAC and our table."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

REPOSITORY = "vocalpy/hybrid-vocal-classifier"
# For each part, a commit of the repository and the folder that holds one day's songs there.
DAYS = {
    "train": ("c6155136e77c01f0e42d6a81b74ffb276886ed36", "tests/test_data/cbins/032412"),
    "test": (
        "2d95256437f90c9fe69ea1cf7b5e57e709f1d514",
        "tests/data_for_tests/cbins/gy6or6/032312",
    ),
}
RATE = 32000


def part_of(name: str) -> str:
    """The part that a file belongs to. The songs of 23 March 2012 are for testing."""
    return "test" if "_230312_" in name else "train"


def flac_name(cbin_name: str) -> str:
    return cbin_name.removesuffix(".cbin").replace(".", "_") + ".flac"


def to_flac(cbin: bytes) -> bytes:
    """The song in a `.cbin` file, which is the first of its two channels of big-endian integers."""
    flac = io.BytesIO()
    soundfile.write(flac, np.frombuffer(cbin, ">i2")[::2].astype(np.int16), RATE, format="FLAC")
    return flac.getvalue()


def read_syllables(not_mat: bytes) -> list[tuple[float, float, str]]:
    """The onset and offset in seconds, and the letter, of each syllable in a `.not.mat` file."""
    from scipy.io import loadmat  # SciPy is slow to import.

    notes = loadmat(io.BytesIO(not_mat))
    onsets, offsets = (
        [round(milliseconds / 1000, 4) for milliseconds in notes[key].ravel().tolist()]
        for key in ("onsets", "offsets")
    )
    return list(zip(onsets, offsets, str(notes["labels"][0]), strict=True))


def convert_songs(files: Sequence[Path], folder: Path) -> None:
    """Write the songs among `files` to `train/` and `test/`, with a label table beside each."""
    by_name = {file.name: file for file in files}
    for part in DAYS:
        (folder / part).mkdir()
        songs = [file for file in files if file.suffix == ".cbin" and part_of(file.name) == part]
        with (folder / f"{part}.tsv").open("w", newline="") as file:
            table = csv.writer(file, delimiter="\t", lineterminator="\n")
            table.writerow(["filename", "onset", "offset", "event_label"])
            for song in songs:
                name = flac_name(song.name)
                (folder / part / name).write_bytes(to_flac(song.read_bytes()))
                syllables = read_syllables(by_name[f"{song.name}.not.mat"].read_bytes())
                table.writerows((name, *syllable) for syllable in syllables)
