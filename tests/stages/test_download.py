import hashlib
import logging
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from scipy.io import savemat

from sedtool import InputError, UsageError, download
from sedtool.io.datasets import find_dataset
from sedtool.io.downloads import finch
from sedtool.io.downloads.published import DATASETS, FinchSongs
from tests.support import run

TUT = "TUT-sound-events-2017-development"
REFERENCE = "sound_event_recording,start_time,end_time,ele,azi,dist\nphone,1,2,0,0,1\n"
CONTENTS = {
    f"{TUT}.doc.zip": {f"{TUT}/EULA.pdf": "terms"},
    f"{TUT}.meta.zip": {f"{TUT}/meta.txt": "audio/street/a.wav\tstreet\t1\t2\tcar\n"},
    f"{TUT}.audio.1.zip": {f"{TUT}/audio/street/a.wav": "a"},
    f"{TUT}.audio.2.zip": {f"{TUT}/audio/street/b.wav": "b"},
    "mic_eval.zip": {"proj/asignal/DCASE2019/dataset/mic_eval/split0_1.wav": "c"},
    "metadata_eval.zip": {"metadata_eval/split0_1.csv": REFERENCE},
}


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A loopback server in the real host's place, with small archives and their checksums."""
    root, asked, paths = tmp_path / "host", [], {}

    def published(archive):
        [name] = archive.files
        path = paths[name] = root / "record" / str(archive.record) / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(path, "w") as file:
            for member, text in CONTENTS[name].items():
                file.writestr(member, text)
        return replace(archive, files={name: hashlib.md5(path.read_bytes()).hexdigest()})

    for name, part in (("tut2017", "development"), ("tau2019", "mic_eval")):
        parts = DATASETS[name].parts
        monkeypatch.setitem(parts, part, tuple(map(published, parts[part])))

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr("sedtool.io.downloads.published.HOST", address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(address=address, asked=asked, paths=paths)
        server.shutdown()


def test_a_download_shows_the_licence_and_is_ready_for_extract(host, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    roots = download("tut2017", tmp_path / "data")
    assert roots == [tmp_path / "data" / TUT]
    dataset = find_dataset(roots)
    assert (len(dataset.recordings), dataset.events.classes) == (2, ("car",))
    assert "EULA.pdf" in caplog.text
    assert not list((tmp_path / "data").rglob("*.zip"))


def test_the_tau_evaluation_audio_leaves_its_nested_folders(host, tmp_path):
    mirror = f"{host.address}/record/3377088/files/"
    roots = download("tau2019", tmp_path / "data", parts=["mic_eval"], mirror=mirror)
    assert find_dataset(roots).events.recordings == ("mic_eval/split0_1.wav",)


def test_a_rerun_fetches_only_what_is_missing_and_keeps_edits(host, tmp_path):
    [root] = download("tut2017", tmp_path / "data")
    host.asked.clear()
    (root / "audio/street/b.wav").unlink()
    (root / "meta.txt").write_text("edited")
    download("tut2017", tmp_path / "data")
    assert host.asked == [f"/record/814831/files/{TUT}.audio.2.zip"]
    assert (root / "audio/street/b.wav").read_text() == "b"
    assert (root / "meta.txt").read_text() == "edited"
    download("tut2017", tmp_path / "data", force=True)
    assert "car" in (root / "meta.txt").read_text()


def test_archives_in_the_folder_are_used_and_kept(host, tmp_path):
    folder = host.paths["mic_eval.zip"].parent
    assert download("tau2019", folder, parts=["mic_eval"]) == [folder / "mic_eval"]
    assert (host.asked, len(list(folder.glob("*.zip")))) == ([], 2)


def test_a_wrong_checksum_or_a_missing_file_leaves_nothing_unpacked(host, tmp_path):
    host.paths["mic_eval.zip"].write_bytes(b"something else")
    with pytest.raises(InputError, match=r"mic_eval\.zip: does not have the published checksum"):
        download("tau2019", tmp_path / "data", parts=["mic_eval"])
    host.paths["mic_eval.zip"].unlink()
    with pytest.raises(InputError, match=r"cannot be fetched \(404\)"):
        download("tau2019", tmp_path / "data", parts=["mic_eval"])
    assert [path.name for path in (tmp_path / "data").iterdir()] == [".sedtool-download"]


def test_the_command_holds_a_mirror_to_the_published_checksums(host, tmp_path):
    mirror = f"{host.address}/record/814831/files"
    done = run("download", "tut2017", tmp_path / "data", "--mirror", mirror, status=1)
    assert done.stdout == ""
    assert "Licence" in done.stderr
    assert "does not have the published checksum" in done.stderr


def test_an_unknown_name_is_bad_usage(host, tmp_path):
    with pytest.raises(UsageError, match="did you mean 'tut2017'"):
        download("tut17", tmp_path)


def test_finch_songs_become_flac_and_a_table(host, tmp_path, monkeypatch):
    song, files = np.arange(-500, 500, dtype=np.int16), {}
    notes = {"onsets": [[5.0], [20.21]], "offsets": [[10.0], [30.5]], "labels": "ab"}
    for part, stem in ("train", "bird_240312_0811.7"), ("test", "bird_230312_0808.9"):
        folder = tmp_path.joinpath("host", finch.REPOSITORY, *finch.DAYS[part])
        folder.mkdir(parents=True)
        np.stack([song, -song], axis=1).astype(">i2").tofile(folder / f"{stem}.cbin")
        savemat(folder / f"{stem}.cbin.not.mat", notes)
        files |= {f.name: hashlib.md5(f.read_bytes()).hexdigest() for f in folder.iterdir()}
    monkeypatch.setattr("sedtool.io.downloads.published.GITHUB_FILES", host.address)
    monkeypatch.setitem(DATASETS["finch"].parts, "songs", (FinchSongs("finch", files),))

    [root] = download("finch", tmp_path / "data")
    samples, rate = soundfile.read(root / "test/bird_230312_0808_9.flac", dtype="int16")
    assert (samples.tolist(), rate) == (song.tolist(), 32000)
    assert (root / "train.tsv").read_text().splitlines()[1:] == [
        "bird_240312_0811_7.flac\t0.005\t0.01\ta",
        "bird_240312_0811_7.flac\t0.0202\t0.0305\tb",
    ]
