"""Time `synth` beside a plain librosa script.

python -m tests.benchmarks.synth
"""

import shutil
import sys

from tests.benchmarks.harness import SEDTOOL, WORK, corpus, measure, print_table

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


def synth_rows():
    clips, scenes = corpus("esc10"), FOLDER / "scenes"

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


if __name__ == "__main__":
    print_table(["Job", "Audio, min", "Seconds", "Real time", "MB"], synth_rows())
