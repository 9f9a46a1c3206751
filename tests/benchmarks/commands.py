"""Every command and its Python function, on three kinds of input, each at two sizes.

    python -m tests.benchmarks.commands [files] [length] [classes] [start] [download] [COMMAND]...

A command is timed as a whole process, and a function in a process of its own, after its import.
"""

import hashlib
import json
import shutil
import sys
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import soundfile

from tests.benchmarks.archive_data import Archive
from tests.benchmarks.harness import SEDTOOL, WORK, measure, print_table

FILES = Archive(1000, 2)
LENGTH = Archive(1, 3600, rate=32000, extension="wav")
CLASSES = Archive(30, 60, classes=20, rate=48000, channels=4, extension="wav")
SIZES = {
    "files": {"1,000 files": FILES, "10,000 files": replace(FILES, files=10_000)},
    "length": {"1 h": LENGTH, "10 h": replace(LENGTH, seconds=36_000)},
    "classes": {"20 classes": CLASSES, "200 classes": replace(CLASSES, classes=200)},
}
FLAGS = {"models": "model", "metrics": "metric", "settings": "set"}
FUNCTION = """
import json, sys, time, sedtool
name, arguments, options = json.loads(sys.argv[1])
function = getattr(sedtool, name)
started = time.perf_counter()
list(function(sys.stdin.buffer, **options)) if name == "listen" else function(*arguments, **options)
print(time.perf_counter() - started)
"""
# In place of the published checksums, that of the archive which the benchmark serves.
MIRRORED = """
import sys
from sedtool.io.downloads.published import DATASETS, Archive
DATASETS["tut2017"].parts["development"] = (Archive(0, "data", {"data.zip": sys.argv.pop()}),)
"""


def command_line(name, arguments, options):
    words = [
        name,
        *(path for own in arguments for path in (own if isinstance(own, list) else [own])),
    ]
    for key, value in options.items():
        pairs = isinstance(value, dict)
        for each in [f"{k}={v}" for k, v in value.items()] if pairs else [value]:
            words += [f"--{FLAGS.get(key, key)}", *([] if each is True else [each])]
    return words


def timed(name, *arguments, stdin="/dev/null", before=lambda: None, **options):
    """The command's seconds and peak memory, and the function's seconds."""
    call = json.dumps([name, arguments, options], default=str)
    with open(stdin, "rb") as first, open(stdin, "rb") as second:  # noqa: PTH123
        before()
        run = measure([*SEDTOOL, *command_line(name, arguments, options)], stdin=first)
        before()
        function = measure([sys.executable, "-c", FUNCTION, call], stdin=second)
    return cells(run, function)


def cells(run, function):
    return f"{run.seconds:.2f}", f"{float(function.stdout.split()[-1]):.2f}", f"{run.megabytes:.0f}"


def made(path, *arguments, program=SEDTOOL):
    """The path, after a command has brought it up to date."""
    measure([*program, *arguments, "-o", path])
    return path


def model_for(archive, program=SEDTOOL, folder=WORK / "archives"):
    """The default detector, briefly trained on other recordings at 22,050 Hz."""
    corpus, make = Archive(10, 200, archive.classes).written(), partial(made, program=program)
    features = make(folder / f"{corpus.name}-features.h5", "extract", corpus)
    brief = ["--fold=none", "--set=epochs=3", "--set=steps=100", "--set=shift=0"]
    return make(folder / f"{corpus.name}-model.h5", "train", features, *brief)


def jobs(archive):
    """Each title, and what times it."""
    folder, model = archive.written(), model_for(archive)
    out = folder.with_name(f"{folder.name}-out")
    labels, first = folder / "labels.tsv", folder / f"0.{archive.extension}"
    features = made(out / "features.h5", "extract", folder, "--like", model)
    scores = made(out / "scores.h5", "predict", features, model)
    events = made(out / "events.tsv", "detect", scores)
    stored = {"output": out / "made.h5", "force": True}
    brief = {"fold": "none", "settings": {"epochs": 1, "steps": 100}}

    def job(title, *arguments, **options):
        return title, partial(timed, title.split("`")[1].split()[0], *arguments, **options)

    yield job("`extract`", folder, **stored)
    yield job("`train`, 100 steps", features, **brief, **stored)
    yield job("`predict`, from audio", folder, models=model, **stored)
    yield job("`predict`, from features", features, models=model, **stored)
    yield job("`detect`", scores)
    yield job("`evaluate`", scores)
    yield job("`evaluate --metric psds1`", scores, metrics="psds1")
    yield job("`info`", scores)
    yield job("`tune`", [model, scores], **stored)
    yield job("`combine`", [scores, made(out / "twin.h5", "combine", scores)], **stored)
    yield job("`compare`", scores, events, reference=labels)
    yield job("`report`", scores, output=out / "report.html")
    yield job("`plot`", scores, recording=first.name, output=out / "plot.png")
    yield job("`clips`, 10 a class", scores, uncertain=10, output=out / "clips")
    yield job("`summarize`", scores, by="recording")
    yield job("`convert`", labels, format="jsonl", output=out / "labels.jsonl")
    yield job("`levels`", labels, audio=folder, output=out / "levels.tsv")
    examples = replace(archive, classes=2).write_clips(out / "examples")
    yield "`find`, two classes", partial(first_search, folder, examples, out / "embeddings")
    yield job("`find` again", folder, examples=examples, embeddings=out / "embeddings")
    yield job("`export`", model, output=out / "model.onnx")
    yield job("`clean`", out)
    if archive.files == 1:
        yield "`listen`, to the first tenth", partial(listened, first, model, out / "samples.raw")
    else:
        vary = {"vary": {"units": [32, 64]}, "recipe": "detector", "trials": 2, "force": True}
        yield job("`search`, 2 such trials", features, **brief, **vary, output=out / "best.toml")
        clips, scenes = archive.write_clips(out / "sources"), archive.files // 10
        yield job("`synth`", clips, scenes=max(scenes, 100), output=out / "scenes", force=True)


def first_search(folder, examples, embeddings):
    forget = partial(shutil.rmtree, embeddings, ignore_errors=True)
    return timed("find", folder, examples=examples, embeddings=embeddings, before=forget)


def listened(audio, model, raw):
    info = soundfile.info(audio)
    soundfile.read(audio, info.frames // 10, dtype="int16")[0].tofile(raw)
    return timed("listen", stdin=raw, models=model, rate=info.samplerate)


def growth(kind, wanted):
    header = [f"{size}: {what}" for size in SIZES[kind] for what in ("s", "function, s", "MB")]
    pairs = zip(*map(jobs, SIZES[kind].values()), strict=True)
    rows = (
        (title, *small(), *large())
        for (title, small), (_, large) in pairs
        if not wanted or title.split("`")[1].split()[0] in wanted
    )
    print_table(["Command", *header], rows)


def start():
    model = model_for(FILES)
    bare = measure([sys.executable, "-c", "import typer, rich, numpy"], repeat=10)
    for words in [], ["--help"], ["evaluate", "--help"], ["info", model]:
        run = measure([*SEDTOOL, *words], repeat=10) if words else bare
        title = " ".join(word for word in words if isinstance(word, str)) or "the bare import"
        yield title, f"{run.seconds:.3f}", f"{run.seconds / bare.seconds:.2f}x"


def download():
    """From a server on this machine, so the time is that of checking and unpacking."""
    root = WORK / "archives" / "mirror"
    root.mkdir(parents=True, exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=root)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        options = {"mirror": f"http://127.0.0.1:{server.server_port}"}
        for size, archive in SIZES["files"].items():
            with zipfile.ZipFile(root / "data.zip", "w") as file:
                for path in archive.written().iterdir():
                    file.write(path, f"data/{path.name}")
            with (root / "data.zip").open("rb") as file:
                checksum = hashlib.file_digest(file, "md5").hexdigest()
            call = "download", ["tut2017", str(root / "out")], options
            runs = []
            for code, words in (
                ("from sedtool.cli.main import main; main()", command_line(*call)),
                (FUNCTION, [json.dumps(call)]),
            ):
                runs.append(measure([sys.executable, "-c", MIRRORED + code, *words, checksum]))
                shutil.rmtree(root / "out")
            yield size, f"{(root / 'data.zip').stat().st_size / 1e6:.0f}", *cells(*runs)
        server.shutdown()


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


if __name__ == "__main__":
    parts = [*SIZES, "start", "download"]
    for part in [word for word in sys.argv[1:] if word in parts] or parts:
        if part == "start":
            print_table(["Command", "s", "Beside the import"], start())
        elif part == "download":
            print_table(["`download`", "Archive, MB", "s", "function, s", "MB"], download())
        else:
            growth(part, set(sys.argv[1:]) - set(parts))
