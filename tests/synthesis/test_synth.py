import csv
import sys

import h5py
import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfiltfilt

import sedtool
from sedtool import InputError, SedtoolError, UsageError
from sedtool.core.directions import to_vectors
from tests.support import SHARED, needs_shared, run

RATE = 16_000
PITCH = {"low": 500, "mid": 1500, "high": 4000}
SMALL = {"scenes": 4, "duration": 10, "rate": RATE, "density": 40}


def beep(hertz, seconds, rate=RATE):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def write(path, *parts, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.concatenate(parts), rate)


def rows(folder):
    with (folder / "labels.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def events(folder):
    """Each labelled row with the audio that it covers."""
    found = [row for row in rows(folder) if row["onset"]]
    assert found
    for row in found:
        audio, rate = soundfile.read(folder / row["filename"], always_2d=True)
        yield row, audio[round(float(row["onset"]) * rate) : round(float(row["offset"]) * rate)]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Beeps between silences, at mixed rates. Those of class "mid" come in pairs."""
    folder = tmp_path_factory.mktemp("clips")
    for label, hertz in PITCH.items():
        for number, rate in enumerate([16_000, 22_050, 44_100, 48_000] * 2):
            sound, pause = beep(hertz, 0.3 + number / 10, rate), np.zeros(rate // 2)
            parts = [pause, sound, pause] + [sound] * (label == "mid")
            write(folder / label / f"{number}.wav", *parts, rate=rate)
    return folder


@pytest.fixture(scope="module")
def hiss(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hiss")
    write(folder / "hiss" / "a.wav", np.random.default_rng(0).uniform(-0.5, 0.5, RATE // 2))
    return folder


def test_labels_cover_the_sound_and_nothing_else(clips, tmp_path):
    folder = sedtool.synth(clips, output=tmp_path / "out", snr=(30, 30), **SMALL)
    for name in {row["filename"] for row in rows(folder)}:
        audio, _ = soundfile.read(folder / name)
        assert len(audio) == 10 * RATE
        for label, hertz in PITCH.items():
            band = butter(2, [hertz * 0.7, hertz * 1.3], "band", fs=RATE, output="sos")
            power = np.square(sosfiltfilt(band, audio)).reshape(-1, 160).mean(axis=1)
            heard = power > np.square(audio).reshape(-1, 160).mean(axis=1).max() / 20
            own = [r for r in rows(folder) if (r["filename"], r["event_label"]) == (name, label)]
            labelled = [float(r[edge]) for r in own for edge in ("onset", "offset")]
            edges = np.flatnonzero(np.diff(heard, prepend=False, append=False)) / 100
            assert edges == pytest.approx(labelled, abs=0.016)


def test_snr_is_the_event_over_the_background(clips, tmp_path):
    folder = sedtool.synth(clips, output=tmp_path / "out", polyphony=1, snr=(10, 25), **SMALL)
    for row, covered in events(folder):
        quiet, _ = soundfile.read(folder / row["filename"])
        for other in rows(folder):
            if other["filename"] == row["filename"]:
                quiet[int(float(other["onset"]) * RATE) : int(float(other["offset"]) * RATE)] = (
                    np.nan
                )
        measured = 10 * np.log10(np.mean(covered**2) / np.nanmean(quiet**2) - 1)
        assert 10 <= float(row["snr"]) <= 25
        assert measured == pytest.approx(float(row["snr"]), abs=0.5)


@pytest.mark.parametrize("polyphony", [1, 2])
def test_polyphony_is_reached_and_never_passed(clips, tmp_path, polyphony):
    settings = SMALL | {"density": 200, "polyphony": polyphony, "snr": (50, 50)}
    folder = sedtool.synth(clips, output=tmp_path / "out", **settings)
    spans = [(r["filename"], float(r["onset"]), float(r["offset"])) for r in rows(folder)]
    playing = [sum(n == name and a <= on < b for n, a, b in spans) for name, on, _ in spans]
    assert max(playing) == polyphony
    assert all(np.abs(audio).max() < 0.995 for _, audio in events(folder))


def test_a_clip_stays_in_one_fold(clips, tmp_path):
    table = rows(sedtool.synth(clips, output=tmp_path / "out", **SMALL | {"scenes": 16}))
    assert {row["fold"] for row in table} == {"1", "2", "3", "4"}
    assert len({(row["source_clip"], row["fold"]) for row in table}) == len(
        {r["source_clip"] for r in table}
    )


def test_a_table_of_clips_keeps_its_folds(clips, tmp_path):
    listed = {f"{clips}/low/{n}.wav": ("NA", 7 + n % 2) for n in range(8)}
    lines = [f"{path},{label},{fold}" for path, (label, fold) in listed.items()]
    (tmp_path / "meta.csv").write_text("\n".join(["path,label,fold", *lines]))
    for row, _ in events(sedtool.synth(tmp_path, output=tmp_path / "out", **SMALL)):
        assert (row["event_label"], int(row["fold"])) == listed[row["source_clip"]]


def test_one_background_is_shared_out_by_time(clips, tmp_path):
    write(tmp_path / "bed.flac", *(beep(hertz, 2) for hertz in (1000, 2000, 3000, 4000)))
    settings = SMALL | {"density": 0, "backgrounds": tmp_path / "bed.flac"}
    folder = sedtool.synth(clips, output=tmp_path / "out", **settings)
    assert [row["event_label"] for row in rows(folder)] == [""] * 4
    for row in rows(folder):
        power = np.abs(np.fft.rfft(soundfile.read(folder / row["filename"])[0])) ** 2
        own = int(row["fold"]) * 10_000
        assert power[own - 500 : own + 500].sum() > 0.999 * power.sum()


def test_a_clip_longer_than_the_scene_is_cut(tmp_path):
    write(tmp_path / "in" / "hum" / "a.wav", beep(200, 5))
    settings = SMALL | {"duration": 2, "folds": 1, "density": 300}
    table = rows(sedtool.synth(tmp_path / "in", output=tmp_path / "out", **settings))
    assert [(float(row["onset"]), float(row["offset"])) for row in table] == [(0, 2)] * 4


def test_the_seed_alone_decides(clips, tmp_path):
    def made(name, **options):
        folder = sedtool.synth(clips, output=tmp_path / name, **SMALL, **options)
        return [path.read_bytes() for path in sorted(folder.glob("audio/*"))], rows(folder)

    assert made("a", jobs=1) == made("b", jobs=2) != made("c", seed=1)


def test_reruns_keep_or_replace_our_files_but_never_a_users(clips, tmp_path):
    folder = sedtool.synth(clips, output=tmp_path / "out", **SMALL | {"scenes": 5})
    stamp = (folder / "labels.tsv").stat().st_mtime_ns
    sedtool.synth(clips, output=folder, **SMALL | {"scenes": 5})
    assert (folder / "labels.tsv").stat().st_mtime_ns == stamp
    sedtool.synth(clips, output=folder, **SMALL)
    assert len(list(folder.glob("audio/*"))) == 4

    corrected = (folder / "labels.tsv").read_text().replace("low", "owl")
    (folder / "labels.tsv").write_text(corrected)
    with pytest.raises(UsageError, match="which was edited"):
        sedtool.synth(clips, output=folder, **SMALL)
    with pytest.raises(UsageError, match="which synth did not write"):
        sedtool.synth(clips, output=clips, force=True, **SMALL)
    assert (folder / "labels.tsv").read_text() == corrected


def test_scenes_among_the_clips_are_not_a_class(tmp_path):
    write(tmp_path / "hum" / "a.wav", beep(200, 1))
    for seed in (0, 1):
        folder = sedtool.synth(tmp_path, output=tmp_path / "out", folds=1, seed=seed, **SMALL)
    assert {row["event_label"] for row, _ in events(folder)} == {"hum"}


def arrival(audio, first, second):
    """Seconds by which the sound reaches channel `first` before `second` (GCC-PHAT)."""
    cross = np.fft.rfft(audio[:, second]) * np.fft.rfft(audio[:, first]).conj()
    peaks = np.fft.fftshift(np.fft.irfft(cross / np.abs(cross).clip(1e-12), 16 * len(audio)))
    return (peaks.argmax() - len(peaks) // 2) / 16 / RATE


@pytest.mark.parametrize("room", [None, (7, 6, 3)])
def test_delays_between_capsules_point_at_the_label(hiss, tmp_path, room):
    if room:
        pytest.importorskip("pyroomacoustics")
    settings = SMALL | {
        "scenes": 1,
        "folds": 1,
        "snr": (30, 30),
        "room": room,
        "rt60": room and 0.15,
    }
    folder = sedtool.synth(hiss, output=tmp_path / "out", array="tetrahedral", **settings)
    assert (folder / "dataset.toml").read_text() == 'array = "tetrahedral"\n'
    # The capsules as the DCASE 2019 task describes them.
    capsules = 0.042 * to_vectors([45, -45, 135, -135], [35, -35, -35, 35])
    for row, audio in events(folder):
        leads = [343 * arrival(audio, channel, 0) for channel in (1, 2, 3)]
        found = np.linalg.solve(capsules[1:] - capsules[0], leads)
        labelled = to_vectors(float(row["azimuth"]), float(row["elevation"]))
        assert found @ labelled / np.linalg.norm(found) > np.cos(np.radians(5))


def test_ambisonic_intensity_points_at_the_label(hiss, tmp_path):
    settings = SMALL | {"folds": 1, "snr": (30, 30), "array": "foa"}
    for row, audio in events(sedtool.synth(hiss, output=tmp_path / "out", **settings)):
        w, y, z, x = audio.T
        labelled = to_vectors(float(row["azimuth"]), float(row["elevation"]))
        assert np.array([w @ x, w @ y, w @ z]) / (w @ w) == pytest.approx(labelled, abs=0.02)


def test_a_geometry_file(hiss, tmp_path):
    (tmp_path / "pair.txt").write_text("# left, then right\n1, 0.2, 1\n1, 0, 1\n")
    settings = SMALL | {"folds": 1, "array": tmp_path / "pair.txt"}
    for row, audio in events(sedtool.synth(hiss, output=tmp_path / "out", **settings)):
        leftward = to_vectors(float(row["azimuth"]), float(row["elevation"]))[1]
        assert 343 * arrival(audio, 0, 1) == pytest.approx(0.2 * leftward, abs=0.005)


def write_sofa(path, **changes):
    """A source on the left, then one on the right, with 50 ms of latency."""
    responses = np.zeros((2, 2, 3000))
    responses[:, :, 2400] = [[1, 0.25], [0.25, 1]]
    variables = {
        "Data.IR": responses,
        "Data.SamplingRate": [48_000],
        "Data.Delay": [[0, 24], [24, 0]],
        "SourcePosition": [[0, 2, 0], [0, -2, 0]],
        "ReceiverPosition": [[[0], [0.09], [0]], [[0], [-0.09], [0]]],
    }
    with h5py.File(path, "w") as file:
        for name, values in (variables | changes).items():
            file[name] = values
        if "SourcePosition" in changes:
            file["SourcePosition"].attrs["Type"] = np.bytes_("spherical")
    return path


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"SourcePosition": [[90, 0, 1], [270, 0, 1]]},
        {"SourcePosition": [[270, 0, 1], [90, 0, 1]]},  # counted clockwise
        {"SourcePosition": [[0, 0, 1]], "ListenerView": [[0, -1, 0], [0, 1, 0]]},  # a turning head
    ],
)
def test_sofa_responses(hiss, tmp_path, changes):
    sofa = write_sofa(tmp_path / "head.sofa", **changes)
    settings = SMALL | {"folds": 1, "snr": (30, 30), "responses": sofa}
    for row, audio in events(sedtool.synth(hiss, output=tmp_path / "out", **settings)):
        side = {90: 1, -90: -1}[float(row["azimuth"])]
        assert arrival(audio, 0, 1) == pytest.approx(side * 0.0005, abs=2e-5)
        assert audio[:, 0].std() / audio[:, 1].std() == pytest.approx(4.0**side, rel=0.05)
        assert audio[40:200].std() == pytest.approx(audio.std(), rel=0.3)


@needs_shared
@pytest.mark.parametrize("name", ["mit_kemar", "surrey_room_a_16k"])
def test_measured_heads_are_louder_on_the_labelled_side(hiss, tmp_path, name):
    settings = SMALL | {"folds": 1, "responses": SHARED / f"data/responses/{name}.sofa"}
    for row, audio in events(sedtool.synth(hiss, output=tmp_path / "out", **settings)):
        leftward = to_vectors(float(row["azimuth"]), float(row["elevation"]))[1]
        if abs(leftward) > 0.4:
            assert (audio[:, 0].std() > audio[:, 1].std()) == (leftward > 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"snr": (20, 5)}, "lower value first"),
        ({"duration": float("nan")}, "--duration must be"),
        ({"scenes": 2}, "cannot fill 4 folds"),
        ({"array": "tetrahedal"}, "did you mean 'tetrahedral'"),
        ({"room": (5, 4, 3)}, "--room needs --array"),
        ({"responses": __file__}, "give a SOFA file"),
        ({"array": __file__}, "is not a geometry"),
    ],
)
def test_bad_options(clips, tmp_path, options, message):
    with pytest.raises(SedtoolError, match=message):
        sedtool.synth(clips, output=tmp_path / "out", **SMALL | options)
    assert not list(tmp_path.iterdir())


def test_a_room_without_the_extra(clips, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyroomacoustics", None)
    with pytest.raises(SedtoolError, match=r"sedtool\[rooms\]"):
        sedtool.synth(clips, output=tmp_path / "out", array="foa", room=(5, 4, 3))


@pytest.mark.parametrize("message", ["is silent", "cannot be decoded"])
def test_a_bad_clip_leaves_nothing(tmp_path, message):
    write(tmp_path / "in" / "dog" / "a.wav", np.zeros(RATE))
    if "decoded" in message:
        (tmp_path / "in" / "dog" / "a.wav").write_text("not audio")
    with pytest.raises(InputError, match=f"a.wav: {message}"):
        sedtool.synth(tmp_path / "in", output=tmp_path / "out", folds=1, **SMALL)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_the_command_prints_the_folder(clips, tmp_path):
    done = run("synth", clips, "--scenes", 4, "--duration", 2, "--snr", -5, 5, cwd=tmp_path)
    assert len(list((tmp_path / done.stdout.strip()).glob("audio/*.wav"))) == 4
