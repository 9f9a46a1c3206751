"""What a competent user writes without sedtool: librosa, and plain Keras with default settings.

python -m tests.benchmarks.baseline extract FEATURE OUT.h5 AUDIO...
python -m tests.benchmarks.baseline predict WEIGHTS.npz OUT.h5 AUDIO...
"""

import sys

import numpy as np

SEQUENCE = 256
# (FFT size, window) for each feature.
WINDOWS = {"bin-mbe": [(2048, 1764)], "bin-mul-mbe": [(n, n) for n in (1024, 4096, 16384)]}


def features(path, name="bin-mbe"):
    import librosa

    samples, rate = librosa.load(path, sr=44100, mono=False)
    planes = [
        librosa.feature.melspectrogram(
            y=samples,
            sr=rate,
            n_fft=size,
            win_length=window,
            hop_length=882,
            window="hamming",
            n_mels=40,
        )
        for size, window in WINDOWS[name]
    ]
    return np.log(np.concatenate(planes) + 1e-10).T


def crnn(bands=40, planes=2, classes=6, filters=128, pooling=(5, 2, 2), units=32, dropout=0.5):
    import keras
    from keras import layers

    frames = hidden = keras.Input((SEQUENCE, bands, planes))
    for size in pooling:
        hidden = layers.Conv2D(filters, 3, padding="same")(hidden)
        hidden = layers.ReLU()(layers.BatchNormalization()(hidden))
        hidden = layers.Dropout(dropout)(layers.MaxPooling2D((1, size))(hidden))
    hidden = layers.Reshape((SEQUENCE, -1))(hidden)
    for _ in range(2):
        recurrent = layers.GRU(units, return_sequences=True)
        hidden = layers.Dropout(dropout)(layers.Bidirectional(recurrent, merge_mode="mul")(hidden))
    hidden = layers.Dropout(dropout)(layers.Dense(16)(hidden))
    return keras.Model(frames, layers.Dense(classes, "sigmoid")(hidden))


def sequences(frames):
    padded = np.pad(frames, [(0, -len(frames) % SEQUENCE)] + [(0, 0)] * (frames.ndim - 1))
    return padded.reshape(-1, SEQUENCE, *frames.shape[1:])


def predictor(weights):
    mean, scale, *arrays = np.load(weights).values()
    network = crnn()
    network.set_weights(arrays)

    def predict(path):
        frames = (features(path) - mean) / scale
        return network.predict(sequences(frames), verbose=0).reshape(-1, 6)[: len(frames)]

    return predict


if __name__ == "__main__":
    import h5py

    job, setting, output, *paths = sys.argv[1:]
    compute = predictor(setting) if job == "predict" else lambda path: features(path, setting)
    with h5py.File(output, "w") as file:
        for number, path in enumerate(paths):
            file[str(number)] = compute(path)
