"""extract, predict and CRNN training, beside librosa and plain Keras.

python -m tests.benchmarks.pipeline [predict] [extract] [multi] [memory] [fft] [train]
"""

import shlex
import sys
import time

import numpy as np
import soundfile

import sedtool
from sedtool.io.store.model import read_model
from tests.benchmarks import baseline
from tests.benchmarks.harness import SEDTOOL, WORK, corpus, measure, print_table

BASELINE = [sys.executable, "-m", "tests.benchmarks.baseline"]
OUT = ["--force", "-o", WORK / "ours.h5"]
ONE_SHORT_EPOCH = ["--set=epochs=1", "--set=steps=100"]
FILES, TIMED_EPOCHS = 24, 2


def audio(files=FILES):
    return sorted(corpus("yard").glob("audio/street/*.wav"))[:files]


def minutes(paths):
    return f"{sum(soundfile.info(path).duration for path in paths) / 60:.0f} min"


def cell(run):
    return f"{run.seconds:.2f} s, {run.megabytes:,.0f} MB"


def briefly_trained(feature, path, program=SEDTOOL):
    """One epoch on one file."""
    labels = corpus("yard") / "meta" / "street" / f"{audio()[0].stem}.ann"
    measure([*program, "extract", audio()[0], "--labels", labels, "--feature", feature, *OUT])
    quickly = ["--recipe=crnn", "--fold=none", "--set=epochs=1", "--set=validate=none", "--force"]
    return measure([*program, "train", OUT[-1], *quickly, "-o", path])


def crnn_model(program=SEDTOOL, path=WORK / "crnn.h5"):
    """The paper's network. Speed does not depend on its weights."""
    if not path.exists():
        briefly_trained("bin-mbe", path, program)
    return path


def default_model(program=SEDTOOL, path=WORK / "detector.h5"):
    """The default detector after 100 steps. It is trained again whenever the source has changed."""
    features = path.with_suffix(".features.h5")
    measure([*program, "extract", corpus("yard"), "-o", features])
    measure([*program, "train", features, "--fold=none", *ONE_SHORT_EPOCH, "-o", path])
    return path


def to_probabilities(model, paths, program=SEDTOOL):
    return [*program, "predict", *paths, "--model", model, *OUT]


def to_events(model, paths, program=SEDTOOL):
    stages = to_probabilities(model, paths, program), [*program, "detect"]
    return ["sh", "-c", " | ".join(shlex.join(map(str, stage)) for stage in stages)]


def compared(job, ours, theirs):
    """A table's row, from two measurements."""
    return job, cell(ours), cell(theirs), f"{theirs.seconds / ours.seconds:.1f}x"


def predict(files=FILES):
    crnn, default = crnn_model(), default_model()
    member = read_model(crnn).members[0]
    np.savez(WORK / "crnn.npz", *(a[()] for a in (member.mean, member.scale, *member.weights)))
    for paths, repeat in (audio(1), 2), (audio(files), 1):
        theirs = [*BASELINE, "predict", WORK / "crnn.npz", WORK / "theirs.h5", *paths]
        theirs = measure(theirs, repeat=repeat)
        for job, ours in (
            ("default model, audio to events", to_events(default, paths)),
            ("CRNN, audio to probabilities", to_probabilities(crnn, paths)),
        ):
            yield compared(f"{job}, {minutes(paths)}", measure(ours, repeat=3), theirs)


def extract(files=FILES, feature="bin-mbe"):
    baseline_on, paths = [*BASELINE, "extract", feature, WORK / "theirs.h5"], audio(files)
    measure([*baseline_on, paths[0]])  # librosa compiles on its first run.
    theirs = measure([*baseline_on, *paths])
    ours = measure([*SEDTOOL, "extract", *paths, "--feature", feature, *OUT], repeat=3)
    yield compared(f"`extract --feature {feature}`, {minutes(paths)}", ours, theirs)


def multi(files=FILES):
    return extract(files, "bin-mul-mbe")


def train():
    """Whole epochs on fold 1 with their validation, after the first, which compiles."""
    from sedtool.networks.fitting import loop as fitting
    from sedtool.sampling.training_data import TrainingData

    features = sedtool.extract(corpus("yard"), feature="bin-mbe", output=WORK / "features.h5")
    ours, report = [], fitting.TrainingLoop._report
    fitting.TrainingLoop._report = lambda fit, seconds: ours.append(seconds) or report(fit, seconds)
    settings = {"epochs": 1 + TIMED_EPOCHS}
    sedtool.train(
        features, recipe="crnn", fold=1, settings=settings, output=WORK / "ours.h5", force=True
    )

    def arrays(part):
        mean, scale = parts[0].normaliser
        frames = [(clip.frames[:] - mean) / scale for clip in part.clips]
        active = [c.coverage(part.features.grid, 0, len(c.frames)) > 0 for c in part.clips]
        return [
            np.concatenate([*map(baseline.sequences, own)], dtype="f4") for own in (frames, active)
        ]

    parts = TrainingData([features]).corpora(1, "training")
    (frames, active), validation = map(arrays, parts)
    network = baseline.crnn()
    network.compile("adam", "binary_crossentropy")
    network.fit(
        frames[:32], active[:32], 16, validation_data=[v[:32] for v in validation], verbose=0
    )
    started = time.perf_counter()
    network.fit(frames, active, 16, TIMED_EPOCHS, validation_data=validation, verbose=0)
    seconds = np.mean(ours[1:]), (time.perf_counter() - started) / TIMED_EPOCHS
    heard = float(sum(clip.recording.duration for clip in parts[0].clips))
    rates = [f"{heard / epoch:.0f} audio s/s" for epoch in seconds]
    yield "CRNN training", *rates, f"{seconds[1] / seconds[0]:.1f}x"


def memory():
    model, long = crnn_model(), WORK / "3h.wav"
    samples, rate = soundfile.read(audio()[0], dtype="int32")
    with soundfile.SoundFile(long, "w", rate, 2, "PCM_24") as file:
        for _ in range(60):
            file.write(samples)
    for job, path in ("3 min", audio()[0]), ("3 h", long):
        run = measure([*SEDTOOL, "predict", "--model", model, path, *OUT])
        yield f"audio to probabilities, {job}", cell(run), "", ""
    long.unlink()


def fft():
    """The largest feature: all of it is extracted, and the full-size network trains on a part."""
    extracting = measure([*SEDTOOL, "extract", corpus("yard"), "--feature=bin-fft", *OUT])
    yield "`bin-fft`, 72 min", cell(extracting), "", ""
    training = briefly_trained("bin-fft", WORK / "fft.h5")
    alone = measure([sys.executable, "-c", "import tensorflow, keras"])
    yield (
        "training on `bin-fft`",
        f"{training.megabytes:.0f} MB",
        f"TensorFlow alone: {alone.megabytes:.0f} MB",
        "",
    )


if __name__ == "__main__":
    names = sys.argv[1:] or ["predict", "extract", "multi", "memory", "fft", "train"]
    jobs = [globals()[name] for name in names]
    print_table(["Job", "sedtool", "Baseline", "Ratio"], (row for job in jobs for row in job()))
