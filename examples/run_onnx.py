"""Run an exported model with nothing but `pip install onnxruntime numpy soundfile`.

    sedtool export birds.h5 -o birds.onnx
    python run_onnx.py birds.onnx dawn.wav [probabilities.npy]

It prints the events, and saves the probabilities if it is given a third path.
"""

import json
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads this when it is imported.

import numpy as np
import onnxruntime
import soundfile

BLOCK_SECONDS = 30


def probabilities(session, metadata, path):
    """Return (frames, classes). The file is read in overlapping blocks, so it may be long."""
    hop, step, context = (metadata[f"{name}_samples"] for name in ("hop", "step", "context"))
    size = step * max(1, BLOCK_SECONDS * metadata["rate"] // step)
    blocks = []
    with soundfile.SoundFile(path) as audio:
        if audio.samplerate != metadata["rate"]:
            sys.exit(f"{path}: is at {audio.samplerate} Hz; resample it to {metadata['rate']} Hz")
        for start in range(0, audio.frames, size):
            before = min(context, start)
            audio.seek(start - before)
            samples = audio.read(before + size + context, dtype="float32", always_2d=True)
            (block,) = session.run(["probabilities"], {"samples": samples.T})
            blocks.append(block[before // hop : (before + size) // hop])
    return np.concatenate(blocks)


def events(probabilities, metadata):
    """Yield (onset, offset, class, score), with the model's threshold and `min_score`.

    A tuned model may also state a `median`, `max_gap` and `min_duration`, which this leaves out.
    """
    settings, hop = metadata["detection"], metadata["hop"]
    for column, label in enumerate(metadata["classes"]):
        active = probabilities[:, column] > settings["threshold"][column]
        edges = np.flatnonzero(np.diff(active, prepend=False, append=False))
        for first, stop in edges.reshape(-1, 2):
            score = probabilities[first:stop, column].max()
            if score >= settings["min_score"][column]:
                yield first * hop, stop * hop, label, score


if __name__ == "__main__":
    model, recording, *saved = sys.argv[1:]
    session = onnxruntime.InferenceSession(model)
    stored = session.get_modelmeta().custom_metadata_map
    metadata = {key: json.loads(value) for key, value in stored.items()}
    found = probabilities(session, metadata, recording)
    print("onset\toffset\tevent_label\tscore")
    for onset, offset, label, score in sorted(events(found, metadata)):
        print(f"{onset:.3f}\t{offset:.3f}\t{label}\t{score:.4f}")
    if saved:
        np.save(saved[0], found)
