"""`find`, on recordings in which it is known where each sound is."""

import logging
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import sedtool
from sedtool import InputError, PartialResult, UsageError
from sedtool.retrieval import embedding, ranking
from sedtool.retrieval.embedding import Embedder
from sedtool.retrieval.similarity import Similarity
from tests.support import run
from tests.tiny_encoder import tiny_encoder

RATE = 8000
SWEEPS = {"up": (1000, 2000), "down": (2000, 1000), "low": (400, 500), "higher": (1200, 2300)}
CLASSES = ["up", "down", "low"]
HEADER = "filename\tonset\toffset\tevent_label\tstatus\n"


def sweep(label, rng):
    hertz = np.linspace(*SWEEPS[label], round(rng.uniform(0.35, 0.45) * RATE))
    return 0.1 * np.sin(2 * np.pi * np.cumsum(hertz * rng.uniform(0.96, 1.04)) / RATE)


def record(path, labels, seed, rate=RATE):
    """Write a sweep every four seconds in noise, and return (path, onset, offset, label) rows."""
    rng = np.random.default_rng(seed)
    samples, rows = rng.normal(0, 0.01, 4 * RATE * max(len(labels), 1)), []
    for number, label in enumerate(labels):
        sound, first = sweep(label, rng), round((4 * number + rng.uniform(1, 2.5)) * RATE)
        samples[first : first + len(sound)] += sound
        rows.append((path, first / RATE, (first + len(sound)) / RATE, label))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate)
    return rows


def write_labels(path, rows, status="present"):
    Path(path).write_text(HEADER + "".join("\t".join(map(str, (*r, status))) + "\n" for r in rows))
    return path


def as_rows(table):
    return [(path, event.onset, event.offset, event.label) for path, event in table]


def assert_finds(table, expected, within=0.04):
    found, expected = sorted(as_rows(table)), sorted(expected)
    assert [(row[0], row[3]) for row in found] == [(row[0], row[3]) for row in expected]
    assert np.abs(np.subtract([r[1:3] for r in found], [r[1:3] for r in expected])).max() < within


def of_class(rows, label):
    return [row for row in rows if row[3] == label]


@pytest.fixture
def truth():
    """Three recordings in archive/ with one sweep of each class, and other ones in examples.tsv."""
    write_labels("examples.tsv", record("known.wav", ["up", "down", "up", "down"], 9))
    orders = [np.roll(CLASSES, number).tolist() for number in range(3)]
    return [row for n, order in enumerate(orders) for row in record(f"archive/{n}.wav", order, n)]


def test_the_best_finds_are_the_events_with_their_edges(truth):
    assert_finds(
        sedtool.find("archive", examples="examples.tsv", top=3),
        of_class(truth, "up") + of_class(truth, "down"),
    )
    more = sedtool.find("archive", examples="examples.tsv", top=8)
    for number in range(2):
        scores = more.score[more.label == number].tolist()
        assert scores == sorted(scores, reverse=True)
        assert 1 >= scores[2] > scores[3] + 0.05 > 0


def test_an_encoder_joins_in(truth, tmp_path):
    options = {"examples": "examples.tsv", "top": 3}
    joined = sedtool.find("archive", encoder=tiny_encoder(tmp_path), **options)
    assert_finds(joined, of_class(truth, "up") + of_class(truth, "down"))
    other = sedtool.find("archive", encoder=tiny_encoder(tmp_path, gain=1e5), **options)
    alone = sedtool.find("archive", **options)
    assert len({tuple(table.score) for table in (joined, other, alone)}) == 3


@pytest.mark.parametrize("rate", [RATE, 22050])
def test_clips_take_their_class_from_their_folder(truth, rate):
    Path("clips/up").mkdir(parents=True)
    for seed in range(2):
        clip = soxr.resample(sweep("up", np.random.default_rng(seed)), RATE, rate)
        soundfile.write(f"clips/up/{seed}.wav", np.column_stack([clip, clip]), rate)
    for examples in "clips", "clips/up", ["clips/up/0.wav", "clips/up/1.wav"]:
        assert_finds(sedtool.find("archive", examples=examples, top=3), of_class(truth, "up"))


def test_a_steady_sound_may_fill_its_clip():
    rng = np.random.default_rng(0)

    def hiss(seconds):
        return np.diff(rng.normal(0, 0.05, seconds * RATE + 4), 4)

    record("archive/sweeps.wav", CLASSES, 0)
    samples = rng.normal(0, 0.01, 12 * RATE)
    samples[5 * RATE : 7 * RATE] += hiss(2) / 4
    soundfile.write("archive/hiss.wav", samples, RATE)
    Path("hiss").mkdir()
    soundfile.write("hiss/a.wav", hiss(2) / 4, RATE)
    found = sedtool.find("archive", examples="hiss", top=1)
    assert_finds(found, [("archive/hiss.wav", 5, 7, "hiss")], within=0.15)


def test_ultrasound_is_searched_at_its_own_rate():
    def slowed(rows):
        return [(path, onset / 32, offset / 32, label) for path, onset, offset, label in rows]

    write_labels("examples.tsv", slowed(record("known.wav", ["up", "up"], 1, rate=32 * RATE)))
    truth = slowed(record("bats.wav", ["low"] * 4 + ["up"] + ["low"] * 4, 2, rate=32 * RATE))
    found = sedtool.find("bats.wav", examples="examples.tsv", top=1)
    assert_finds(found, of_class(truth, "up"), within=0.006)


@pytest.mark.parametrize("status", ["present", "absent", "unsure"])
def test_what_has_a_label_is_not_offered(truth, status):
    judged, *others = of_class(truth, "up")
    examples = ["examples.tsv", write_labels("verdicts.tsv", [judged], status)]
    found = of_class(as_rows(sedtool.find("archive", examples=examples, top=50)), "up")
    for path, onset, offset, _ in judged, *others:
        offered = any(r[0] == path and r[1] < offset - 0.1 and onset + 0.1 < r[2] for r in found)
        assert offered == (path != judged[0])


def test_neither_a_clip_nor_its_source_is_offered(truth):
    (path, onset, offset, _), *others = of_class(truth, "up")
    first, stop = round((onset - 0.3) * RATE), round((offset + 0.3) * RATE)
    Path("archive/up").mkdir()
    soundfile.write("archive/up/cut.wav", soundfile.read(path)[0][first:stop], RATE)
    assert_finds(sedtool.find("archive", examples="archive/up", top=2), others)


@pytest.mark.parametrize("folder", [None, "noise", "Background", "other"])
def test_negative_examples_push_their_likes_down(truth, folder):
    def lead_over_look_alike(*negatives):
        found = sedtool.find("archive", examples=["up.tsv", *negatives], top=50)
        best = {path: event.score for path, event in reversed(list(found))}
        return best["archive/0.wav"] - best["archive/alike.wav"]

    record("archive/alike.wav", ["higher"], 4)
    write_labels("up.tsv", record("up.wav", ["up", "up"], 5))
    wrong = [(*row[:3], "up") for row in record(f"{folder}/a.wav", ["higher"], 6)]
    negatives = folder or write_labels("no.tsv", wrong, "absent")
    assert lead_over_look_alike(negatives) > lead_over_look_alike() + 0.03


def test_the_examples_audio_is_found_beside_the_labels_in_the_archive_or_in_a_folder(truth):
    expected = as_rows(sedtool.find("archive", examples="examples.tsv"))
    Path("far/audio").mkdir(parents=True)
    for name in "examples.tsv", "known.wav":
        shutil.move(name, "far")
    assert as_rows(sedtool.find("archive", examples="far/examples.tsv")) == expected
    shutil.move("far/known.wav", "far/audio")
    with pytest.raises(InputError, match=r"known\.wav.*--audio"):
        sedtool.find("archive", examples="far/examples.tsv")
    given = sedtool.find("archive", examples="far/examples.tsv", audio="far/audio")
    assert as_rows(given) == expected
    assert sedtool.find(["archive", "far/audio"], examples="far/examples.tsv")


def test_only_new_and_changed_recordings_are_embedded_again(truth, caplog):
    def search(**options):
        caplog.clear()
        with caplog.at_level(logging.INFO, "sedtool"):
            table = sedtool.find("archive", examples="examples.tsv", **options)
        return list(table), caplog.text

    first, said = search()
    assert "embedding 3 of 3" in said
    assert search() == (first, "")
    record("archive/3.wav", ["up"], 3)
    record("archive/0.wav", ["low"], 4)
    grown, said = search()
    assert "embedding 2 of 4" in said
    assert grown == search(embeddings="afresh", jobs=1)[0] != first
    stored = sorted(Path("sedtool-out/embeddings").rglob("*.*"))
    assert len(stored) == 8
    stored[0].write_bytes(stored[0].read_bytes()[:-1])
    stored[-1].unlink()
    again, said = search()
    assert "embedding 2 of 4" in said
    assert again == grown


def test_chunks_and_jobs_do_not_show_in_the_finds(monkeypatch):
    write_labels("examples.tsv", record("known.wav", ["up", "up"], 9))
    truth = record("long.wav", ["up", "low", "down"] * 5, 0)
    monkeypatch.setattr(embedding, "CHUNK_STEPS", 5)
    monkeypatch.setattr(ranking, "STEPS_PER_JOB", 7)
    assert_finds(sedtool.find("long.wav", examples="examples.tsv", top=5), of_class(truth, "up"))


def test_silent_and_tiny_recordings_do_no_harm(truth):
    soundfile.write("archive/silent.wav", np.zeros(5 * RATE), RATE)
    soundfile.write("archive/tiny.wav", [0.1], RATE)
    found = sedtool.find("archive", examples="examples.tsv", top=3)
    assert_finds(found, of_class(truth, "up") + of_class(truth, "down"))
    assert not sedtool.find("archive/silent.wav", examples="examples.tsv")


def test_a_bad_recording_stops_the_search_unless_it_is_to_keep_going(truth):
    good = list(sedtool.find("archive", examples="examples.tsv"))
    Path("archive/empty.wav").touch()
    soundfile.write("archive/nan.wav", np.full(RATE, np.nan), RATE, "FLOAT")
    with pytest.raises(InputError, match=r"empty\.wav"):
        sedtool.find("archive", examples="examples.tsv")
    with pytest.raises(PartialResult) as raised:
        sedtool.find("archive", examples="examples.tsv", keep_going=True)
    assert len(raised.value.failures) == 2
    assert list(raised.value.events) == good
    done = run("find", "archive", "--examples", "examples.tsv", "--keep-going", status=1)
    assert len(done.stdout.splitlines()) == 1 + len(good)
    assert "lacks 2 bad" in done.stderr


def test_examples_that_cannot_work_are_named(truth):
    Path("owl").mkdir()
    soundfile.write("owl/silent.wav", np.zeros(RATE), RATE)
    soundfile.write("owl/long.wav", np.ones(61 * RATE), RATE)
    faults = {
        write_labels("no.tsv", truth, "absent"): "no example of a sound",
        write_labels("late.tsv", [("known.wav", 99, 100, "up")]): "ends at 16 s",
        "owl/silent.wav": "is silent",
        "owl/long.wav": "too long for a clip",
    }
    for examples, message in faults.items():
        with pytest.raises(InputError, match=message):
            sedtool.find("archive", examples=examples)
    with pytest.raises(UsageError, match="--examples"):
        sedtool.find("archive", examples=[])


def test_the_table_pipes_into_other_commands_and_tensorflow_stays_out(truth):
    script = (
        "import sys, sedtool; sedtool.find('archive', examples='examples.tsv', top=3, output='-');"
        "sys.exit('tensorflow' in sys.modules)"
    )
    table = subprocess.check_output([sys.executable, "-c", script], text=True)
    run("clips", "-o", "cut", stdin=table)
    assert len(list(Path("cut/up").glob("*.wav"))) == 3
    assert "up\t3\t" in run("summarize", stdin=table).stdout
    # The clips bring their Raven tables, which say where in them the sound is.
    record("more/a.wav", ["low", "down"], 7)
    expected = record("more/b.wav", ["down", "up"], 8)[1:]
    found = sedtool.find("more", examples="cut/up", top=1)
    assert_finds(found, expected, within=0.06)


def test_the_quick_products_equal_those_of_the_vectors():
    rng = np.random.default_rng(0)
    parts = Embedder(RATE, None).parts
    parts.append(slice(parts[-1].stop, parts[-1].stop + 40))
    rows = (rng.normal(size=(300, 9)) @ rng.normal(0, 8, (9, parts[-1].stop))).astype(np.int8)
    similarity = Similarity(rows[:200], parts)
    vectors = similarity.vectors(rows)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 2**0.5, atol=1e-5)
    np.testing.assert_allclose(
        similarity.products(vectors[:5])(rows), vectors @ vectors[:5].T, atol=2e-3
    )
