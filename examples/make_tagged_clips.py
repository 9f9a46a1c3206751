"""Cut labelled recordings into clips without times, in a folder for each class.

    python examples/make_tagged_clips.py corpus/ clips/

A clip with one class goes to that class's folder, and one with none to `noise`.
"""

import sys
from pathlib import Path

import soundfile

import sedtool

SECONDS = 3


def write_tagged_clips(corpus, folder):
    for name, events in sedtool.read_events(corpus / "labels.tsv").by_recording().items():
        if not (corpus / name).exists():
            continue
        samples, rate = soundfile.read(corpus / name)
        for start in range(0, len(samples) // rate - SECONDS + 1, SECONDS):
            heard = {e.label for _, e in events if e.onset < start + SECONDS and e.offset > start}
            if len(heard) <= 1:
                path = folder / min(heard, default="noise") / f"{Path(name).stem}-{start:02}.wav"
                path.parent.mkdir(parents=True, exist_ok=True)
                soundfile.write(path, samples[start * rate : (start + SECONDS) * rate], rate)


if __name__ == "__main__":
    write_tagged_clips(*map(Path, sys.argv[1:]))
