"""What partial labels, verdicts and tags make known to training."""

import re
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool.core.errors import SedtoolError
from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings, Tiling
from sedtool.io.store.features import FeaturesFile
from sedtool.sampling.sequences import UNKNOWN, SequenceBatches
from sedtool.sampling.training_data import TrainingData

SECONDS = TimeGrid(Fraction(1))
EVENTS = "filename,onset,offset,event_label"


@pytest.fixture(autouse=True)
def recordings():
    """Ten seconds each, as ready-made frames."""
    for seed, name in enumerate(["owl/a", "wren/b", "Noise/c"]):
        Path("in", name).parent.mkdir(parents=True)
        np.save(f"in/{name}.npy", np.random.default_rng(seed).random((100, 4), np.float32))


def extract(*tables, **options):
    for number, text in enumerate(tables):
        Path(f"{number}.csv").write_text(text.replace(" ", "\n") + "\n")
    labels = [f"{number}.csv" for number in range(len(tables))]
    return sedtool.extract("in", labels=labels, feature="array", hop="0.1", **options)


def corpus(*tables, **options):
    return TrainingData([extract(*tables, **options)]).corpora(None, "none")[0]


def targets(*tables, **options):
    """By recording and class, a sign for each second: # present, . absent, ? no target."""
    found, drawn = corpus(*tables, **options), {}
    for clip in found.clips:
        present = np.where(clip.coverage(SECONDS, 0, 10) > 0, "#", ".")
        signs = np.where(clip.known(SECONDS, 0, 10), present, "?")
        for label, column, tagged in zip(found.classes, signs.T, clip.tags, strict=True):
            drawn[f"{Path(clip.recording.name).stem} {label}"] = "".join(column) + " tag" * int(
                tagged
            )
    return drawn


@pytest.mark.parametrize(
    ("checked", "owl", "wren"),
    [
        (None, "..#.......", ".....#...."),
        ("whole", "..#.......", ".....#...."),
        ("span", "??#...????", "??...#????"),
        ("events", "??#???????", "?????#????"),
        ("stretches.csv", "..#.????..", "....?#.???"),
    ],
)
def test_only_checked_time_is_a_target(checked, owl, wren):
    Path("stretches.csv").write_text(f"{EVENTS}\na,0,4.5,\na,8,10,Owl\na,5,7,wren\nc,,,\n")
    assert targets(f"{EVENTS} a,2,3,owl a,5,6,wren c,,,", checked=checked) == {
        "a owl": owl,
        "a wren": wren,
        "c owl": "..........",
        "c wren": "..........",
    }


VERDICTS = f"{EVENTS},status a,1,2,owl,present a,4,6,owl,absent a,7,8,owl,unsure b,0,1,wren,present"


def test_verdicts_are_known_only_for_their_own_class():
    assert targets(VERDICTS) == {
        "a owl": "?#??..????",
        "a wren": "??????????",
        "b owl": "??????????",
        "b wren": "#?????????",
    }
    found = corpus(VERDICTS)
    assert found.stretches.tolist() == [[0, 10, 20], [0, 40, 60], [1, 0, 10]]
    a, b = np.load("in/owl/a.npy"), np.load("in/wren/b.npy")
    expected = np.concatenate([a[10:20], a[40:60], b[:10]]).mean(axis=0)
    assert found.normaliser[0][:, 0] == pytest.approx(expected, abs=1e-6)


def test_a_review_with_only_yeses_is_not_complete_labels():
    assert targets(f"{EVENTS},status,sampling a,1,2,owl,present,best") == {"a owl": "?#????????"}


FEW_SHOT = "Audiofilename,Starttime,Endtime,Q a,1,2,POS a,4,5,UNK a,7,8,NEG"


@pytest.mark.parametrize("table", [FEW_SHOT, f"{EVENTS},status a,1,2,Q,present a,4,5,Q,unsure"])
def test_labels_with_unsure_rows_are_complete(table):
    assert targets(table) == {"a Q": ".#..?....."}


@pytest.mark.parametrize("format", ["csv", "jsonl"])
@pytest.mark.parametrize(
    "table", [FEW_SHOT, VERDICTS, f"{EVENTS},status,sampling a,1,2,owl,present,best"]
)
def test_convert_keeps_what_was_checked(table, format):
    expected = targets(table)
    sedtool.convert("0.csv", output=f"converted.{format}")
    assert targets(Path(f"converted.{format}").read_text().replace(" ", "")) == expected


def test_tags_leave_their_class_open_and_the_others_absent():
    expected = {
        "a owl": "?????????? tag",
        "a wren": "..........",
        "b owl": "..........",
        "b wren": "?????????? tag",
        "c owl": "..........",
        "c wren": "..........",
    }
    assert targets(tags_from_folders=True) == expected
    assert targets("filename,event_labels a,owl b,wren c,") == expected
    found = corpus('filename,event_labels a,"owl,wren" b,wren')
    assert found.priors() == pytest.approx({"owl": 1 / 3, "wren": 2 / 3})


def test_events_tags_and_verdicts_mix():
    timed, tags = f"{EVENTS} a,1,2,owl", "filename,event_labels a,owl b,wren"
    verdicts = f"{EVENTS},status a,1,2,owl,present a,5,6,bat,present b,3,4,wren,absent"
    assert targets(timed, tags, verdicts) == {
        "a bat": "?????#????",
        "a owl": ".#........",
        "a wren": "..........",
        "b bat": "..........",
        "b owl": "..........",
        "b wren": "???.?????? tag",
    }
    assert len(corpus(timed, tags, verdicts).events) == 2


def test_unlabelled_recordings_are_stored_only_on_request():
    for keep, count in (False, 1), (True, 3):
        file = FeaturesFile(extract(f"{EVENTS} a,1,2,owl", keep_unlabelled=keep))
        assert len(file.dataset.recordings) == count


@pytest.mark.parametrize(
    ("table", "checked", "message"),
    [
        (f"{EVENTS} a,1,2,owl", "late.csv", "lasts 10 s, but is marked as checked from 20 to 30 s"),
        (f"{EVENTS} a,1,2,owl", "all", "give whole, span, events or a table"),
        ("filename,event_labels z.wav,owl", None, "'z.wav', but there is no such recording"),
        ("filename,event_labels a,owl", "span", "applies to labels with times"),
        (
            f"{EVENTS},status a,1,2,owl,present a,1,2,owl,absent",
            None,
            "0.csv:2: 'owl' is marked both",
        ),
        (f"{EVENTS},status,sampling", None, "has no labels yet"),
    ],
)
def test_bad_labels_are_refused(table, checked, message):
    Path("late.csv").write_text("filename,onset,offset\na,20,30\n")
    with pytest.raises(SedtoolError, match=message):
        extract(table, checked=checked)


def test_unchecked_audio_is_never_a_target_of_the_papers_sequences():
    frames = np.load("in/owl/a.npy")
    frames[:, 0] = np.arange(100)  # Each frame carries its number.
    np.save("in/owl/a.npy", frames)
    found = corpus(f"{EVENTS},status a,1,2,owl,present a,4,6,owl,absent a,7,8,owl,unsure")
    mean, scale = found.normaliser
    seen = {}
    for seed in range(5):
        for inputs, wanted in SequenceBatches(found, 32, 2)(np.random.default_rng(seed)):
            numbers = (inputs * scale + mean)[..., 0, 0].round().astype(int)
            seen |= dict(zip(numbers.flat, wanted["activity"].flat, strict=True))
    known = {number: target for number, target in seen.items() if target != UNKNOWN}
    assert known == dict.fromkeys(range(10, 20), 1) | dict.fromkeys(range(40, 60), 0)


def test_the_papers_loss_leaves_unknown_targets_out():
    from sedtool.networks.fitting.losses import known_crossentropy

    target = np.float32([[1, 0, UNKNOWN]])
    for unchecked in 0.01, 0.99:
        loss = known_crossentropy(target, np.float32([[0.5, 0.75, unchecked]]))
        assert float(loss) == pytest.approx(-np.log([0.5, 0.25]).mean(), abs=1e-5)


def test_labels_that_a_network_cannot_learn_from_are_refused():
    with pytest.raises(SedtoolError, match="only tags; train the default recipe"):
        sedtool.train(extract(tags_from_folders=True), recipe="mlp")
    with pytest.raises(SedtoolError, match="never say where a class is absent"):
        sedtool.train(extract(f"{EVENTS} a,1,2,owl", checked="events"))


def test_validation_is_deaf_to_unchecked_time():
    from sedtool.networks.fitting.validation import validate

    found, scores = corpus(f"{EVENTS},status a,1,2,owl,present a,4,6,owl,absent"), []
    for unchecked in 0.01, 0.99:
        activity = np.full((100, 1), unchecked, np.float32)
        activity[10:20], activity[40:60] = 0.75, 0.25
        network = SimpleNamespace(tiling=Tiling(), run=lambda _, own=activity: {"activity": own})
        scores.append(validate(network, found, DetectionSettings()))
    expected = {"error_rate": 0, "f_measure": 1, "loss": pytest.approx(-np.log(0.75))}
    assert scores == [{f"validation_{name}": value for name, value in expected.items()}] * 2


def test_a_large_file_is_announced_with_its_size(monkeypatch, caplog):
    soundfile.write("a.wav", np.zeros(80_000), 8000)
    monkeypatch.setattr("sedtool.features.extraction.LARGE_FILE", 1000)
    size = sedtool.extract("a.wav").stat().st_size
    assert 0.5 < 1e9 * float(re.search(r"about (\S+) GB", caplog.text)[1]) / size <= 1


def test_a_class_with_only_a_few_noes_is_named():
    noes = " ".join(f"b,{k / 4},{k / 4 + 0.1},wren,absent" for k in range(4, 24))
    assert TrainingData([extract(f"{VERDICTS} {noes}")]).seldom_absent() == ["owl"]
    assert not TrainingData([extract(VERDICTS, f"{EVENTS} c,,,")]).seldom_absent()
