"""Isolated sounds, laid out as audio/CLASS/FILE, with a `meta.csv` of path, label and fold."""

import csv
from collections import defaultdict

from tests.benchmarks.corpora.snapshot import Snapshot

# These two are under the Sampling+ licence, where all others are CC0 or CC BY.
ESC10_LEFT_OUT = ("1-40730-A.ogg", "2-96460-A.ogg")


def esc10(folder):
    """Folds 1 to 4 of ESC-10. ATTRIBUTION.txt credits each clip."""
    files = Snapshot("karolpiczak/ESC-10", "553c8f1743b9dba6b282e1323c3ca8fa76923448")
    (folder / "ATTRIBUTION.txt").write_bytes(files.read("README.txt"))
    clips = [
        # The folder `001 - Dog bark` holds the class dog_bark, and a name starts with its fold.
        (path, path.parent.name.split(" - ")[1].lower().replace(" ", "_"), path.name[0])
        for path in files.glob("[1-4]-*.ogg")
        if path.name not in ESC10_LEFT_OUT
    ]
    _write(folder, files, clips)


def office_clips(folder):
    """The isolated office sounds of DCASE 2016 task 2, dealt into five folds; four are kept."""
    files = Snapshot("Stevens05/SASED", "66b1f3d1e2457689367a843b5f2566ecfb58ada8")
    by_class = defaultdict(list)
    for path in files.glob("data/train/sound/*.wav"):
        by_class[path.stem.rstrip("0123456789")].append(path)
    clips = [
        (path, label, index % 5 + 1)
        for label, paths in by_class.items()
        for index, path in enumerate(paths)
        if index % 5 < 4
    ]
    _write(folder, files, clips)


def _write(folder, files, clips):
    with (folder / "meta.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["path", "label", "fold"])
        for source, label, fold in clips:
            name = f"audio/{label}/{source.name}"
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(files.read(source))
            table.writerow([name, label, fold])
