"""Time `synth` beside a plain librosa script, and `report`, `plot` and `clips` on large inputs.

python -m tests.benchmarks.synth [synth|results]
"""

import runpy
import shutil
import sys

import numpy as np
import soundfile

import sedtool
from tests.benchmarks.harness import SEDTOOL, WORK, measure, print_table
from tests.support import ROOT, SHARED

FOLDER = WORK / "synth"
# As many clips a scene as synth mixes, but over white noise and with no rule for overlaps.
BASELINE = """
import pathlib, sys
import librosa, numpy as np, soundfile
clips = sorted(p for p in pathlib.Path(sys.argv[1]).rglob("*") if p.suffix in (".ogg", ".wav"))
rng = np.random.default_rng(0)
for number in range(int(sys.argv[3])):
    scene = rng.normal(0, 0.004, 30 * 44100)
    for index in rng.integers(len(clips), size=rng.poisson(6)):
        clip, _ = librosa.load(clips[index], sr=44100)
        spans = librosa.effects.split(clip, top_db=30)
        clip = clip[spans[0, 0] : spans[-1, 1]]
        start = rng.integers(len(scene) - len(clip))
        scene[start : start + len(clip)] += clip * 0.004 * 10 ** rng.uniform(0.3, 1.5) / clip.std()
    soundfile.write(f"{sys.argv[2]}/{number}.wav", scene, 44100)
"""


def source_clips():
    if (SHARED / "data" / "esc10").is_dir():
        return SHARED / "data" / "esc10"
    if not (FOLDER / "clips").exists():
        runpy.run_path(str(ROOT / "examples" / "make_corpus.py"))["write_clips"](FOLDER / "clips")
    return FOLDER / "clips"


def synth_rows():
    clips, scenes = source_clips(), FOLDER / "scenes"

    def row(title, count, command):
        shutil.rmtree(scenes, ignore_errors=True)
        scenes.mkdir(parents=True)
        run = measure(command)
        speed = f"{count * 30 / run.seconds:,.0f}x"
        return title, f"{count / 2:g}", f"{run.seconds:.1f}", speed, f"{run.megabytes:.0f}"

    def ours(title, count, *options):
        return row(
            title, count, [*SEDTOOL, "synth", clips, "-o", scenes, "--scenes", count, *options]
        )

    yield row("librosa script, mono", 80, [sys.executable, "-c", BASELINE, clips, scenes, 80])
    yield ours("mono", 80)
    yield ours("mono, ten times as much", 800)
    yield ours("`--array tetrahedral`", 40, "--array", "tetrahedral")
    shutil.rmtree(scenes)


def archive(name, recordings, seconds):
    """Noise, with a reference every 2.5 s and detections of which a tenth have a wrong class."""
    folder, rng = FOLDER / name, np.random.default_rng(0)
    if not folder.exists():
        folder.mkdir(parents=True)
        with soundfile.SoundFile(folder / "0.wav", "w", 16_000, 1) as audio:
            for _ in range(seconds // 10):
                audio.write(rng.integers(-300, 300, 160_000, dtype=np.int16))
        for number in range(1, recordings):
            (folder / f"{number}.wav").hardlink_to(folder / "0.wav")
        true, found = {}, {}
        for name in (f"{number}.wav" for number in range(recordings)):
            onsets = np.arange(0, seconds, 2.5).tolist()
            classes = rng.integers(10, size=len(onsets))
            for events, labels in (
                (true, classes),
                (found, classes + (rng.random(len(onsets)) < 0.1)),
            ):
                rows = zip(onsets, labels % 10, rng.random(len(onsets)).tolist(), strict=True)
                events[name] = [sedtool.Event(t, t + 1, f"class {c}", p) for t, c, p in rows]
        sedtool.save_events(sedtool.EventTable.of(true), folder / "reference.tsv")
        sedtool.save_events(sedtool.EventTable.of(found), folder / "events.tsv")
    return folder


def result_rows():
    many, long = archive("many", 1000, 10), archive("long", 1, 36_000)
    inputs = {many: "1,000 clips of 10 s", long: "one 10 h recording"}
    jobs = [
        (many, "report", "report.html", []),
        (long, "report", "report.html", []),
        (many, "plot", "figure.png", ["--recording", "0"]),
        (long, "clips", "review", ["--uncertain", 100]),
    ]
    for folder, command, name, options in jobs:
        output = FOLDER / name
        reference = [] if command == "clips" else ["--reference", folder / "reference.tsv"]
        run = measure(
            [*SEDTOOL, command, folder / "events.tsv", "-o", output, *reference, *options]
        )
        size = sum(path.stat().st_size for path in [output, *output.rglob("*")]) / 1e6
        yield command, inputs[folder], f"{run.seconds:.1f}", f"{run.megabytes:.0f}", f"{size:.1f}"


if __name__ == "__main__":
    if "results" not in sys.argv:
        print_table(["Job", "Audio, min", "Seconds", "Real time", "MB"], synth_rows())
    if "synth" not in sys.argv[1:]:
        print_table(["Command", "Input", "Seconds", "MB", "Output, MB"], result_rows())
