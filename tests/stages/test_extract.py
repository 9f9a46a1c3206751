import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool import InputError, PartialResult, UsageError
from sedtool.features.extractor import Extractor
from sedtool.io.store.features import FeaturesFile
from tests.tones import FEATURE, RATE, scene, write_corpus


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "corpus", recordings=4, seconds=4)


@pytest.fixture
def reads(monkeypatch):
    """The names of the recordings that get read."""
    names, read = [], Extractor.read
    monkeypatch.setattr(Extractor, "read", lambda self, r: names.append(r.name) or read(self, r))
    return names


def content(path):
    file = FeaturesFile(path)
    return {r.name: file.frames(r)[:].tobytes() for r in file.dataset.recordings}


def spoil(path):
    soundfile.write(path, np.append(np.zeros(4 * RATE), np.nan), RATE, "FLOAT")


def test_a_result_is_reused_until_audio_labels_or_settings_change(corpus, reads):
    made = [sedtool.extract(corpus, **FEATURE)]
    assert (sedtool.extract(corpus, **FEATURE), len(reads)) == (made[0], 4)
    os.utime(corpus / "r0.wav", (0, 0))
    made.append(sedtool.extract(corpus, **FEATURE))
    with (corpus / "labels.tsv").open("a") as labels:
        labels.write("r0.wav\t0\t1\tlow\t1\n")
    made.append(sedtool.extract(corpus, **FEATURE))
    made.append(sedtool.extract(corpus, **FEATURE, low=50))
    assert sorted(Path("sedtool-out").iterdir()) == sorted(made)
    assert sedtool.extract(corpus, **FEATURE, low=50, force=True) == made[-1]
    assert len(reads) == 4 + 1 + 0 + 4 + 4


def test_a_named_output_is_touched_if_current_and_replaced_if_not(corpus):
    path = sedtool.extract(corpus, **FEATURE, output="f.h5")
    os.utime(path, (0, 0))
    inode = path.stat().st_ino
    sedtool.extract(corpus, **FEATURE, output="f.h5")
    assert (path.stat().st_ino, path.stat().st_mtime > 0) == (inode, True)
    sedtool.extract(corpus, **FEATURE, low=50, output="f.h5")
    assert FeaturesFile(path).settings.low == 50


@pytest.mark.parametrize("name", ["r0.wav", "labels.tsv"])
def test_an_input_is_never_overwritten(corpus, name):
    before = (corpus / name).read_bytes()
    with pytest.raises(UsageError, match="also an input"):
        sedtool.extract(corpus, **FEATURE, output=corpus / name, force=True)
    assert (corpus / name).read_bytes() == before


def test_a_folder_as_a_field_worker_leaves_it(tmp_path):
    names = {"a/x.WAV": 8000, "b/x.wav": 384000, "b/forêt 1.flac": 44100, "b/x.opus": 48000}
    for name, rate in names.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        kind = {"format": "OGG", "subtype": "OPUS"} if name.endswith("opus") else {}
        soundfile.write(name, scene(0, seconds=1, rate=rate)[0], rate, **kind)
    Path("a/._x.WAV").write_bytes(b"\0\5\26\7")
    soundfile.write("a/short.wav", np.ones(3), 8000)
    Path("a/short.wav").rename(odd := os.fsdecode(b"a/caf\xe9.wav"))
    file = FeaturesFile(sedtool.extract(["a", "b"], **FEATURE))
    frames = {r.name: len(file.frames(r)) for r in file.dataset.recordings}
    assert frames == dict.fromkeys(names, 50) | {odd: 1}


def test_a_fingerprint_follows_the_samples_not_the_file(corpus):
    soundfile.write("copy.flac", soundfile.read(corpus / "r0.wav", dtype="int16")[0], RATE)
    file = FeaturesFile(
        sedtool.extract([corpus / "r0.wav", "copy.flac", corpus / "r1.wav"], **FEATURE)
    )
    first, copy, other = (recording.fingerprint for recording in file.dataset.recordings)
    assert first == copy != other


def test_a_failed_run_resumes_with_what_is_missing(corpus, reads):
    expected, good = content(sedtool.extract(corpus, **FEATURE)), (corpus / "r3.wav").read_bytes()
    spoil(corpus / "r3.wav")
    with pytest.raises(InputError, match=r"r3\.wav: holds NaN"):
        sedtool.extract(corpus, **FEATURE, output="f.h5", jobs=1)
    assert not Path("f.h5").exists()
    (corpus / "r3.wav").write_bytes(good)
    reads.clear()
    assert content(sedtool.extract(corpus, **FEATURE, output="f.h5")) == expected
    assert (reads, list(Path().glob(".*"))) == (["r3.wav"], [])


def test_keep_going_lists_the_bad_files_and_retries_only_those(corpus, reads):
    spoil(corpus / "r1.wav")
    (corpus / "r2.wav").write_bytes(b"")
    for expected in ["r0.wav", "r1.wav", "r3.wav"], ["r1.wav"]:
        reads.clear()
        with pytest.raises(PartialResult) as partial:
            sedtool.extract(corpus, **FEATURE, keep_going=True)
        assert (sorted(reads), len(partial.value.failures)) == (expected, 2)
    assert list(content(partial.value.path)) == ["r0.wav", "r3.wav"]
    assert FeaturesFile(partial.value.path).dataset.events.recordings == ("r0.wav", "r3.wav")


def test_a_file_that_is_cut_short_is_kept_only_on_request(corpus):
    whole = (corpus / "r1.wav").read_bytes()
    (corpus / "r1.wav").write_bytes(whole[:-RATE])
    with pytest.raises(InputError, match="--allow-truncated"):
        sedtool.extract(corpus, **FEATURE)
    file = FeaturesFile(sedtool.extract(corpus, **FEATURE, allow_truncated=True))
    assert [recording.duration for recording in file.dataset.recordings] == [4, 3.5, 4, 4]
    with pytest.raises(InputError, match="--allow-truncated"):
        sedtool.extract(corpus, **FEATURE)


def test_other_channel_counts_and_labels_in_other_units_are_named(corpus):
    soundfile.write(corpus / "r2.wav", np.zeros((4 * RATE, 2)), RATE)
    with pytest.raises(InputError, match=r"r2\.wav: has 2 channel.*need 1"):
        sedtool.extract(corpus, feature="bin-mbe")
    Path("ms.tsv").write_text("filename\tonset\toffset\tevent_label\nr0.wav\t250\t900\tlow\n")
    with pytest.raises(InputError, match="lasts 4 s, but its 'low' runs from 250"):
        sedtool.extract(corpus, labels="ms.tsv", **FEATURE)


def command(corpus, *options):
    # Under a size limit Python would write its bytecode cut short, so -B has it write none.
    return [sys.executable, "-Bm", "sedtool", "extract", corpus, "--feature", "mbe", *options]


@pytest.mark.parametrize("limit", [2_000, 40_000, 135_000])
def test_a_full_disk_is_one_line_and_leaves_the_old_file(corpus, limit):
    before = sedtool.extract(corpus, **FEATURE, output="f.h5").read_bytes()
    done = subprocess.run(
        command(corpus, "-o", "f.h5"),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (done.returncode, done.stdout) == (1, "")
    _, error = done.stderr.splitlines()
    assert error.startswith("sedtool: error: f.h5: cannot be written (file too large)")
    assert (Path("f.h5").read_bytes(), list(Path().rglob("*.h5"))) == (before, [Path("f.h5")])


def test_processes_aimed_at_one_output_do_no_damage(corpus):
    racing = [subprocess.Popen(command(corpus, "-o", "f.h5")) for _ in range(3)]
    assert [process.wait() for process in racing] == [0, 0, 0]
    assert content("f.h5") == content(sedtool.extract(corpus, feature="mbe"))
    assert list(Path().glob(".*")) == []
