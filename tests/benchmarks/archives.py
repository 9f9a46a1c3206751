"""How time and memory grow with an archive: ten times the files, and ten times the length."""

import shutil
import sys

import numpy as np
import soundfile

from tests.benchmarks.harness import SEDTOOL, WORK, measure, print_table
from tests.support import ROOT

RATE = 16000
FOLDER = WORK / "archives"


def model():
    """The default detector, trained on the demo corpus."""
    corpus, features, path = FOLDER / "demo", FOLDER / "demo.h5", FOLDER / "model.h5"
    if not path.exists():
        measure([sys.executable, ROOT / "examples" / "make_corpus.py", "mono", corpus])
        measure([*SEDTOOL, "extract", corpus, "-o", features])
        measure([*SEDTOOL, "train", features, "--fold", "1", "-o", path])
    return path


def archive(files, seconds):
    """The demo's scenes, over and over, cut into files."""
    folder = FOLDER / f"{files}x{seconds}"
    folder.mkdir(exist_ok=True)
    scenes = [soundfile.read(path, dtype="int16")[0] for path in FOLDER.glob("demo/audio/*.wav")]
    sound = np.concatenate(scenes).reshape(-1, RATE)
    for number in range(files):
        with soundfile.SoundFile(folder / f"{number}.wav", "w", RATE, 1) as file:
            for second in range(number * seconds, (number + 1) * seconds):
                file.write(sound[second % len(sound)])
    return folder


def row(trained, title, files, seconds):
    folder, made = archive(files, seconds), ["--force", "-o", FOLDER / "made.h5"]
    runs = [
        measure([*SEDTOOL, "extract", folder, *made]),
        measure([*SEDTOOL, "predict", folder, "--model", trained, *made]),
        measure([*SEDTOOL, "detect", made[-1], "-o", FOLDER / "events.tsv"]),
    ]
    shutil.rmtree(folder)
    return title, *(f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" for run in runs)


if __name__ == "__main__":
    trained = model()
    sizes = [
        ("1,000 files of 2 s", 1000, 2),
        ("10,000 files of 2 s", 10_000, 2),
        ("one file of 1 h", 1, 3600),
        ("one file of 10 h", 1, 36_000),
    ]
    print_table(["Input", "`extract`", "`predict`", "`detect`"], (row(trained, *s) for s in sizes))
