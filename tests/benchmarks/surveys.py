"""`detect`, `summarize`, `levels` and `tune --precision` at 100,000 detections, as commands.

    python -m tests.benchmarks.surveys [DETECTIONS] [WORD]

With a WORD, only the rows whose title holds it are run.
"""

import sys
from datetime import datetime, timedelta
from fractions import Fraction

import numpy as np
import soundfile

import sedtool
from sedtool.core.recording import Recording
from sedtool.io.store.model import read_model
from sedtool.io.store.probabilities import ProbabilitiesInfo, TrackKey, write_probabilities
from sedtool.reviewing.session import ReviewSession
from sedtool.reviewing.store import VerdictFile
from tests.benchmarks.harness import SEDTOOL, WORK, measure, print_table
from tests.support import ROOT

MODEL = ROOT / "tests/stored/version1/model.h5"
RATE, SECONDS, HOP, SITES = 16_000, 32, Fraction(4, 25), 5
EVENTS_A_FILE = 100  # Each class is active in every fourth frame.


def write_archive(folder, files):
    """Links to one file of noise, for a recording every hour at each site, and probabilities."""
    rng, model = np.random.default_rng(0), read_model(MODEL)
    folder.mkdir(parents=True)
    soundfile.write(folder / "noise.wav", rng.normal(0, 0.1, RATE * SECONDS), RATE)
    recordings = []
    for number in range(files):
        start = datetime(2026, 4, 12) + timedelta(hours=number // SITES)
        path = folder / "audio" / f"site{number % SITES}" / f"{start:%Y%m%d_%H%M%S}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.hardlink_to(folder / "noise.wav")
        recordings.append(Recording(str(path), str(path), duration=Fraction(SECONDS)))
    tracks = np.zeros((files, int(SECONDS / HOP), 2), np.float32)
    tracks[:, ::4] = rng.uniform(0.7, 1, tracks[:, ::4].shape)
    info = ProbabilitiesInfo(
        hop=HOP,
        classes=model.classes,
        tracks=(TrackKey(1, "main", "activity"),),
        recordings=tuple(recordings),
        detection=(model.members[0].info.detection,),
        detection_index={each.name: 0 for each in recordings},
    )
    none = sedtool.EventTable.of({})
    write_probabilities(folder / "p.h5", lambda _: tracks, info=info, references=none, digest="0")

    file = VerdictFile(folder / "verdicts.tsv")
    events = sedtool.detect(folder / "p.h5")
    session = ReviewSession(events, file, order="random", count=500, source="p.h5")
    with file.batch():
        for each in list(session.pending()):
            session.judge(each.number, "present" if rng.random() < each.score else "absent")


def rows(detections, word):
    folder = WORK / f"survey{detections}"
    if not folder.exists():
        write_archive(folder, detections // EVENTS_A_FILE)
    probabilities, events, levels = (folder / name for name in ("p.h5", "events.tsv", "levels.tsv"))
    verdicts, nights = ["--verdicts", folder / "verdicts.tsv"], ["--by", "site", "--by", "night"]
    tuned = ["--precision", 0.9, "--force", "-o", folder / "tuned.h5"]
    calls = {
        "`detect`": ["detect", probabilities, "-o", events],
        "`detect --clock --site --verdicts`": [
            "detect",
            probabilities,
            "--clock",
            "--site",
            *verdicts,
        ],
        "`summarize` by site and night": ["summarize", probabilities, *nights],
        "`summarize`, from a table and the audio": ["summarize", events, *nights],
        "`summarize --history --verdicts`": ["summarize", probabilities, "--history", *verdicts],
        "`summarize --plot`": ["summarize", probabilities, "--plot", folder / "activity.png"],
        "`levels`": ["levels", events, "--calibration", 120, "-o", levels],
        "`summarize --by 15min` of levels": ["summarize", levels, "--by", "15min"],
        "`tune --precision`, 1,000 verdicts": ["tune", MODEL, *verdicts, *tuned],
    }
    for title, call in calls.items():
        if word in title:
            run = measure([*SEDTOOL, *call])
            yield title, f"{run.cpu_seconds:.2f}", f"{run.seconds:.2f}", f"{run.megabytes:.0f}"


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 100_000
    header = [f"{size:,} detections", "CPU, s", "Wall, s", "MB"]
    print_table(header, rows(size, "".join(sys.argv[2:])))
