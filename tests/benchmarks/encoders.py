"""Audio to BirdNET's own classes, beside the model in a plain librosa and LiteRT loop.

Usage: python -m tests.benchmarks.encoders MODEL.tflite FOLDER [--minutes 60]
The recordings in FOLDER, which have one rate, are joined and repeated to that length.
"""

import argparse
import sys
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile

import sedtool
from sedtool.encoders.loading import load_encoder
from tests.benchmarks.harness import SEDTOOL, WORK, measure, print_table

PLAIN_LOOP = """
import sys, librosa, numpy as np
from ai_edge_litert.interpreter import Interpreter
model, audio, output, threads = sys.argv[1:]
interpreter = Interpreter(model, num_threads=int(threads))
interpreter.allocate_tensors()
source, sink = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
samples, _ = librosa.load(audio, sr=48000)
rows = []
for first in range(0, len(samples), 144000):
    window = librosa.util.fix_length(samples[first : first + 144000], size=144000)
    interpreter.set_tensor(source["index"], window[None])
    interpreter.invoke()
    rows.append(1 / (1 + np.exp(-interpreter.get_tensor(sink["index"])[0])))
np.save(output, rows)
"""


def joined_audio(folder, seconds):
    path, sources = WORK / "encoders" / f"{seconds:g}s.wav", sorted(folder.glob("*.wav"))
    path.parent.mkdir(parents=True, exist_ok=True)
    rate, repeated = soundfile.info(sources[0]).samplerate, cycle(sources)
    with soundfile.SoundFile(path, "w", rate, 1, "PCM_16") as file:
        while missing := round(seconds * rate) - file.frames:
            file.write(soundfile.read(next(repeated), missing, always_2d=True)[0][:, 0])
    return path


def both_sides(model, audio, threads):
    """Our measurement and the plain loop's. Their outputs are left beside the audio."""
    stored, plain = audio.with_suffix(".h5"), audio.with_suffix(".npy")
    options = ["--model", model, "--jobs", threads, "-o", stored, "--force"]
    ours = measure([*SEDTOOL, "predict", audio, *options])
    theirs = measure([sys.executable, "-c", PLAIN_LOOP, model, audio, plain, threads])
    return ours, theirs


def rows(model, audio, minutes, threads):
    stored, plain = audio.with_suffix(".h5"), audio.with_suffix(".npy")
    ours, theirs = both_sides(model, audio, threads)
    file = sedtool.ProbabilitiesFile(stored)
    found = file.track(file.info.recordings[0], file.info.tracks[0])[:]
    order = np.argsort(load_encoder(model).class_names.labels)
    expected = np.load(plain)[: len(found), order]  # librosa may round up by one sample.
    difference = abs(found - expected)
    assert difference.max() < 0.0011  # Probabilities up to 0.001 are stored as 0.
    differences = f"{difference.max():.5f}; {difference[expected > 0.01].max():.5f}"
    for name, run, path, text in (
        ("sedtool", ours, stored, differences),
        ("plain loop", theirs, plain, ""),
    ):
        figures = (f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.megabytes:.0f}")
        yield f"{minutes:g}", threads, name, *figures, f"{path.stat().st_size / 1e6:.2f}", text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args()
    header = ["Minutes", "Threads", "Program", "Seconds", "CPU seconds", "Memory, MB", "File, MB"]
    table = (
        row
        for minutes in (given.minutes / 10, given.minutes)
        for row in rows(
            given.model, joined_audio(given.folder, 60 * minutes), minutes, given.threads
        )
    )
    print_table([*header, "Largest difference: all; above 0.01"], table)


if __name__ == "__main__":
    main()
