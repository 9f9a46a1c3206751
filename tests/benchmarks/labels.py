"""Reading labels beside pandas, which only splits the text and checks nothing."""

import random
import sys

from tests.benchmarks.harness import WORK, measure, print_table

OURS = "import sys, sedtool; print(len(sedtool.read_events(sys.argv[1])))"
PANDAS = """
import sys, pathlib, pandas
path = pathlib.Path(sys.argv[1])
files = sorted(path.iterdir()) if path.is_dir() else [path]
print(pandas.concat(pandas.read_csv(file, sep="\\t") for file in files)["onset"].count())
"""


def write_table(path, clips, events_a_clip):
    chance = random.Random(0)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        print("filename\tonset\toffset\tevent_label", file=file)
        for clip in clips:
            name = f"Y{clip:011d}_30.000_40.000.wav"
            onsets = [chance.uniform(0, 9) for _ in range(chance.choice(events_a_clip))]
            rows = [f"{t:.3f}\t{t + chance.random():.3f}\tc{chance.randrange(10)}" for t in onsets]
            file.writelines(f"{name}\t{row}\n" for row in rows or ["\t\t"])
    return path


def clip_table(clips):
    """A table like DESED's, in which one clip in six has no event."""
    return write_table(WORK / "labels" / f"{clips}.tsv", range(clips), [0, 2, 3, 4, 5, 7])


def inputs():
    for clip in range(100):
        write_table(WORK / "labels" / "folder" / f"{clip}.tsv", [clip], [40])
    yield "a folder of 100 files", WORK / "labels" / "folder"
    for clips in (1_000, 10_000, 100_000):
        yield f"a table of {clips:,} clips", clip_table(clips)


def both_sides(path):
    ours, theirs = (measure([sys.executable, "-c", c, path], repeat=3) for c in (OURS, PANDAS))
    assert ours.stdout == theirs.stdout
    return ours, theirs


def rows():
    for title, path in inputs():
        ours, theirs = both_sides(path)
        times = (f"{ours.seconds:.2f}", f"{theirs.seconds:.2f}")
        ratio = f"{theirs.seconds / ours.seconds:.1f}x"
        yield title, f"{int(ours.stdout):,}", *times, ratio, f"{ours.megabytes:.0f}"


if __name__ == "__main__":
    print_table(["Labels", "Events", "sedtool, s", "pandas, s", "Ratio", "sedtool, MB"], rows())
