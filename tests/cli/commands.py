"""A small, quick call of every command, for the rules that all of them must follow."""

import shutil
from dataclasses import replace
from pathlib import Path

import soundfile

from sedtool.core.settings import Tiling
from sedtool.io.store.model import read_model, write_model
from tests.handmade import member, stored
from tests.support import ROOT
from tests.tones import RATE, scene, write_corpus

BRIEFLY = "--recipe mlp --fold 1 --set epochs=1"

# Each command's arguments, a name for -o, and one of its inputs.
CALLS = {
    "extract": ("tones --bands 16", "out.h5", "tones/labels.tsv"),
    "train": (f"features.h5 {BRIEFLY}", "out.h5", "features.h5"),
    "predict": ("tones --model model.h5", "out.h5", "tones/r0.wav"),
    "detect": ("probabilities.h5", "out.tsv", "probabilities.h5"),
    "evaluate": ("events.tsv --reference events.tsv", "out.txt", "events.tsv"),
    "listen": (f"--model model.h5 --rate {RATE}", "out.tsv", "model.h5"),
    "info": ("model.h5", "out.txt", "model.h5"),
    "tune": ("features.h5 model.h5", "out.h5", "model.h5"),
    "search": (f"features.h5 {BRIEFLY} --trials 1", "out.toml", "features.h5"),
    "combine": ("model.h5 other.h5", "out.h5", "model.h5"),
    "report": ("probabilities.h5 --audio tones", "out.html", "probabilities.h5"),
    "plot": ("probabilities.h5 --audio tones --recording r0", "out.svg", "probabilities.h5"),
    "clips": ("probabilities.h5 --audio tones", "out", "tones"),
    "compare": ("events.tsv events.tsv --reference events.tsv", "out.txt", "events.tsv"),
    "summarize": ("events.tsv", "out.tsv", "events.tsv"),
    "levels": ("tones/labels.tsv", "out.tsv", "tones/r0.wav"),
    "synth": (f"sounds --scenes 4 --duration 4 --rate {RATE} --folds 1", "out", "sounds"),
    "export": ("plain.h5", "out.onnx", "plain.h5"),
    "convert": ("events.tsv", "out.tsv", "events.tsv"),
    "find": ("tones --examples tones/labels.tsv", "out.tsv", "tones/labels.tsv"),
}
# One goes online, one waits for a person, and one has no output. Each has tests of its own.
LEFT_OUT = {"download", "review", "clean"}


def write_inputs():
    """Put every input that the calls name in the working folder."""
    shutil.copytree(ROOT / "tests/stored/version1", ".", dirs_exist_ok=True)
    write_corpus(Path("tones"), recordings=4, seconds=4)
    write_model(Path("other.h5"), replace(read_model("model.h5"), digest="other"))
    stored(member(Tiling(), "ab", window=1), name="plain.h5")
    Path("sounds/tone").mkdir(parents=True)
    soundfile.write("sounds/tone/a.wav", scene(0, seconds=2)[0], RATE)
    soundfile.write("live.raw", scene(0)[0], RATE, "PCM_16")
