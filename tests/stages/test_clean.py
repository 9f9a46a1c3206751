"""`clean` deletes what it is asked to, and nothing that is the user's or in use."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import soundfile
from filelock import FileLock

import sedtool
from sedtool.io.store.features import FeaturesFile
from sedtool.io.writer.atomic import folder_in_use
from tests.support import ROOT, run
from tests.tones import RATE, scene, write_corpus

OUT, DIGEST = Path("sedtool-out"), "0123456789ab"
ALL_BUT_MODELS = ["features", "probabilities", "unfinished"]


def work_folder(name, piece):
    (pieces := OUT / f".{name}-{DIGEST}.work/pieces").mkdir(parents=True)
    (pieces / piece).write_bytes(bytes(100))
    return pieces.parent


@pytest.fixture
def made():
    corpus = write_corpus(Path("audio"), recordings=2, seconds=2)
    older = sedtool.extract(corpus)
    soundfile.write("audio/new.wav", scene(5, seconds=2)[0], RATE)
    os.utime(older, (0, 0))
    newer = sedtool.extract(corpus)
    model = Path(shutil.copy(ROOT / "tests/stored/version1/model.h5", OUT / f"m-{DIGEST}.h5"))
    shutil.copy(newer, OUT / "mine.h5")
    (OUT / f"notes-{DIGEST}.h5").write_text("not sedtool's")
    (OUT / f"link-{DIGEST}.h5").symlink_to("mine.h5")
    (work_folder("edited", "0" * 32) / "notes.txt").write_text("mine")
    return SimpleNamespace(
        older=older,
        newer=newer,
        model=model,
        predicted=sedtool.predict(corpus, models=model),
        abandoned=work_folder("probabilities", "0" * 32),
        training=work_folder("m", "0" * 32 + ".checkpoint"),
    )


def removed_by(**options):
    before = {path for path in OUT.iterdir() if path.suffix != ".lock"}
    deleted = {entry.path for entry in sedtool.clean(**options) if entry.deleted}
    assert deleted == before - set(OUT.iterdir())
    return deleted


def test_each_choice_deletes_only_its_own(made):
    assert removed_by() == set()
    assert removed_by(delete="superseded") == {made.older}
    assert removed_by(delete=ALL_BUT_MODELS, older_than=1) == set()
    assert removed_by(delete=ALL_BUT_MODELS) == {made.newer, made.predicted, made.abandoned}
    assert removed_by(delete="models") == {made.model, made.training}
    assert len(list(OUT.iterdir())) == 4


def test_what_a_run_reads_or_writes_stays(made):
    reading = FeaturesFile(made.newer)
    with FileLock(made.abandoned.with_suffix(".lock")):
        assert removed_by(delete=ALL_BUT_MODELS) == {made.older, made.predicted}
    del reading
    assert removed_by(delete=ALL_BUT_MODELS) == {made.newer, made.abandoned}


def test_the_embeddings_of_find_go_unless_they_are_in_use_or_hold_other_files():
    corpus = write_corpus(Path("audio"), recordings=2, seconds=4)
    sedtool.find(corpus, examples=corpus / "labels.tsv", audio=corpus)
    with folder_in_use(OUT / "embeddings"):
        assert removed_by(delete="embeddings") == set()
    (notes := OUT / "embeddings/notes.txt").write_text("mine")
    assert removed_by(delete="embeddings") == set()
    notes.unlink()
    assert removed_by(delete="embeddings") == {OUT / "embeddings"}


def test_the_command_shows_what_could_be_freed(made):
    *rows, total = run("clean").stdout.splitlines()
    assert [row.split()[-1] for row in rows if "superseded" in row] == [str(made.older)]
    assert f"superseded frees {made.older.stat().st_size / 1000:.1f} kB" in total
