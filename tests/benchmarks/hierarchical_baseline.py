"""The 2019 system as a competent user writes it: librosa, and plain Keras window by window.

python -m tests.benchmarks.hierarchical_baseline MODEL.h5 OUT.npz AUDIO...

It prints the seconds that the short networks and that everything took, without its start-up.
"""

import sys
import time

import keras
import librosa
import numpy as np
from keras import layers
from numpy.lib.stride_tricks import sliding_window_view

from sedtool.io.store.model import read_model

RATE, HOP, CLASSES = 16000, 320, 11
TABLES = {  # (filters, size, pooling) of each convolution, and the dense layer's units.
    "short": (
        [
            (100, (1, 10), (1, 5)),
            (200, (1, 10), (1, 6)),
            (300, (1, 10), (1, 7)),
            (500, (4, 1), None),
        ],
        1000,
    ),
    "long": (
        [(40, (1, 6, 1), (1, 3, 1)), (60, (1, 1, 6), (1, 1, 3)), (80, (1, 6, 6), (1, 3, 3))],
        500,
    ),
    "direction": (
        [
            (100, (4, 10), (1, 3)),
            *((n, (4, 10), (1, 5)) for n in (200, 300, 400)),
            (500, (4, 1), None),
        ],
        1000,
    ),
}


def network(member):
    role, (stages, units) = member.info.role, TABLES[member.info.role]
    long, located = role == "long", role == "direction"
    convolve, pool = (
        (layers.Conv3D, layers.MaxPool3D) if long else (layers.Conv2D, layers.MaxPool2D)
    )
    stack = [keras.Input((4, 128, 32, 1) if long else (4, member.info.tiling.length * HOP, 1))]
    for filters, size, pooling in stages:
        stack.append(
            convolve(filters, size, padding="same" if located else "valid", activation="relu")
        )
        stack += [pool(pooling)] if pooling else []
    last = layers.Dense(2 * CLASSES) if located else layers.Dense(CLASSES, "sigmoid")
    model = keras.Sequential([*stack, layers.Flatten(), layers.Dense(units, "relu"), last])
    for weight, stored in zip(model.weights, member.weights, strict=True):
        weight.assign(stored[()].reshape(weight.shape))
    return model


def frame_outputs(member, model, samples):
    """Each 20 ms frame's mean over the windows that hold it."""
    length, step = member.info.tiling.length, member.info.tiling.step
    scaled = samples / member.scale[0, 0]
    windows = sliding_window_view(scaled, length * HOP, axis=1)[:, :: step * HOP].swapaxes(0, 1)
    if member.info.role == "long":
        windows = librosa.feature.melspectrogram(y=np.ascontiguousarray(windows), sr=RATE)
    outputs = model.predict(windows[..., None], verbose=0)
    total = np.zeros((samples.shape[1] // HOP, outputs.shape[1]))
    count = np.zeros((len(total), 1))
    for number, output in enumerate(outputs):
        total[number * step :][:length] += output
        count[number * step :][:length] += 1
    return total / count


def main(model_path, output, *audio):
    members = read_model(model_path).members
    models = [network(member) for member in members]
    warm = librosa.load(audio[0], sr=RATE, mono=False)[0]
    for member, model in zip(members, models, strict=True):
        for windows in 1, 2:  # Keras traces twice before it takes any batch size.
            frames = member.info.tiling.length + (windows - 1) * member.info.tiling.step
            frame_outputs(member, model, warm[:, : frames * HOP])

    started, short_seconds, results = time.perf_counter(), 0, []
    for path in audio:
        before = time.perf_counter()
        samples, tracks = librosa.load(path, sr=RATE, mono=False)[0], {}
        for role in TABLES:
            own = [(m, n) for m, n in zip(members, models, strict=True) if m.info.role == role]
            tracks[role] = np.mean([frame_outputs(*pair, samples) for pair in own], axis=0)
            short_seconds += (time.perf_counter() - before) * (role == "short")
        results.append(
            (tracks["short"], tracks["short"] >= (1 - tracks["long"]) * 0.75, tracks["direction"])
        )
    print(short_seconds, time.perf_counter() - started)
    short, active, angles = map(np.concatenate, zip(*results, strict=True))
    np.savez(output, short=short, active=active, angles=angles)


if __name__ == "__main__":
    main(*sys.argv[1:])
