import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool import Event, EventTable, InputError, UsageError
from sedtool.core.labels import Labels
from sedtool.core.recording import Dataset, Recording
from sedtool.io.store.model import read_model
from sedtool.sampling.splits import HOLD_OUT, member_folds, split
from tests.tones import FEATURE, QUICK_MLP, RATE, scene

TINY_CRNN = {"epochs": 3, "width": 0.1, "sequence": 32, "pooling": [4, 2], "recurrent_layers": 1}


def learned(member):
    """All that a member computes with, and all that it says about itself."""
    arrays = [member.mean, member.scale, *member.weights]
    return [array[()].tobytes() for array in arrays], replace(member.info, shared=())


def test_a_test_folds_audio_and_labels_change_nothing(tones):
    corpus = Path(shutil.copytree(tones.corpus, "corpus"))
    for number in range(0, 8, 2):
        soundfile.write(corpus / f"r{number}.wav", np.full(9 * RATE, number / 10), RATE)
    with (corpus / "labels.tsv").open("a") as labels:
        labels.write("r0.wav\t0\t8\tanother class\t1\nr2.wav\t0\t8\tlow\t1\n")
    changed = sedtool.train(sedtool.extract(corpus, **FEATURE), **QUICK_MLP, fold=1)
    assert learned(read_model(changed).members[0]) == learned(read_model(tones.model).members[0])


def test_the_baselines_median_filter_travels_with_the_model(tones):
    model = sedtool.train(tones.features, recipe="mlp", fold=1, settings={"epochs": 1, "median": 1})
    assert read_model(model).members[0].info.detection.median == 1


def test_an_interrupted_run_resumes_and_gives_the_same_model(tones, monkeypatch):
    from sedtool.networks.fitting import loop as fitting

    options = {"recipe": "crnn", "fold": 1, "settings": TINY_CRNN}
    whole = sedtool.train(tones.features, **options, output="whole.h5")
    epochs, epoch = [], fitting.TrainingLoop._epoch

    def interrupted(fit):
        epochs.append(len(fit.history) + 1)
        if epochs == [1, 2]:
            raise KeyboardInterrupt
        return epoch(fit)

    monkeypatch.setattr(fitting.TrainingLoop, "_epoch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sedtool.train(tones.features, **options, output="resumed.h5")
    resumed = sedtool.train(tones.features, **options, output="resumed.h5")
    assert epochs == [1, 2, 2, 3]
    assert learned(read_model(resumed).members[0]) == learned(read_model(whole).members[0])


def test_training_stops_early_and_keeps_the_best_epoch(tones, monkeypatch):
    from sedtool.networks.fitting import member

    def trained(rates, **settings):
        figures = ({"validation_error_rate": rate} for rate in rates)
        monkeypatch.setattr(member, "validate", lambda *_: next(figures))
        made = sedtool.train(tones.features, recipe="mlp", fold=1, settings=settings)
        return read_model(made).members[0]

    stopped, shorter = trained([0.9, 0.4, 0.5, 0.6, 0.1], patience=2), trained([0.9, 0.4], epochs=2)
    assert (len(stopped.info.history), stopped.info.kept_epoch) == (4, 2)
    assert learned(stopped)[0] == learned(shorter)[0]


def test_repeated_runs_differ_and_are_scored_apart(tones):
    model = sedtool.train(tones.features, recipe="mlp", fold=2, runs=2, settings={"epochs": 1})
    first, second = read_model(model).members
    assert learned(first)[0] != learned(second)[0]
    scores = sedtool.predict([tones.features, model])
    assert list(sedtool.evaluate(scores)["segment"]["runs"]) == ["1", "2"]
    with pytest.raises(UsageError, match="--run"):
        sedtool.detect(scores)


def test_validating_on_the_test_fold_marks_the_scores(tones):
    settings = {"epochs": 1, "validate": "test"}
    model = sedtool.train(tones.features, recipe="mlp", fold=1, settings=settings)
    scores = sedtool.predict([tones.features, model])
    assert sedtool.info(scores)["seen"] == ["r0.wav", "r2.wav", "r4.wav", "r6.wav"]
    with pytest.raises(sedtool.SedtoolError, match="--allow-seen"):
        sedtool.evaluate(scores)


def dataset(labels, folds=None, **fields):
    recordings = tuple(Recording(f"r{i}", "", folds and folds[i]) for i in range(len(labels)))
    events = {
        f"r{i}": [Event(0, 1, c) for c in own] for i, own in enumerate(labels) if own is not None
    }
    return Dataset(recordings, Labels("", EventTable.of(events)), **fields)


def test_without_folds_a_fifth_is_held_out_and_the_unannotated_are_not_used():
    parts = split(dataset(["a"] * 20 + [""] * 5 + [None] * 3), HOLD_OUT, "training")
    assert (len(parts.training), len(parts.validation)) == (16, 4)
    assert not {r.name for r in parts.training + parts.validation} & {"r25", "r26", "r27"}


@pytest.mark.parametrize("holder", range(5))
def test_validation_leaves_a_rare_class_in_training(holder):
    parts = split(dataset(["ab" if i == holder else "a" for i in range(5)]), None, "training")
    assert f"r{holder}" in [recording.name for recording in parts.training]


@pytest.mark.parametrize("seed", range(20))
def test_no_split_takes_a_class_from_training(seed):
    rng = np.random.default_rng(seed)
    labels = ["".join(rng.choice(list("abcdefghij"), rng.integers(3))) for _ in range(seed + 1)]
    data = dataset([labels[0] + "a", *labels[1:]])
    folds = member_folds(data, "all")
    assert len(split(data, folds[0], "none").training) == len(labels)
    for fold in folds:
        training = split(data, fold, "training").training
        events = data.events.reindex(recordings=[recording.name for recording in training])
        assert {event.label for _, event in events} == set("".join(labels) + "a")


@pytest.mark.parametrize(
    ("data", "folds"),
    [
        (dataset("aaaaa"), [None, HOLD_OUT]),
        (dataset("abcde"), [None]),
        (dataset("a"), [None]),
        (dataset("aaa", [1, 1, 1]), [None, HOLD_OUT]),
        (dataset("aab", [None, None, 1]), [None, 1]),
        (dataset("aab", [1, 2, 3]), [1, 2, 3]),
        (dataset("aaa", [3, 3, 4], validation_folds={4: 0}), [4]),
    ],
)
def test_by_default_every_label_is_learned_but_an_official_test_fold(data, folds):
    assert member_folds(data, "all") == folds


def relabelled(tones, *, folds):
    """Features of the tones, with r0 replaced by the only recording of a third one."""
    corpus, time = Path(shutil.copytree(tones.corpus, "corpus")), np.arange(8 * RATE) / RATE
    noise = np.random.default_rng(0).normal(0, 0.01, len(time))
    soundfile.write(corpus / "r0.wav", noise + 0.2 * np.sin(2 * np.pi * 3500 * time), RATE)
    rows = [line.split("\t") for line in (corpus / "labels.tsv").read_text().splitlines()]
    rows = [row for row in rows if row[0] != "r0.wav"] + [["r0.wav", "0", "8", "rare", "1"]]
    lines = ["\t".join(row if folds else row[:4]) for row in rows]
    (corpus / "labels.tsv").write_text("\n".join(lines))
    return sedtool.extract(corpus, **FEATURE)


def probabilities(audio, model):
    file = sedtool.ProbabilitiesFile(sedtool.predict(audio, models=model))
    return file.track(file.info.recordings[0], file.info.tracks[0])[:]


def test_new_audio_gets_the_member_that_learned_everything_and_the_score_the_other(tones):
    features = relabelled(tones, folds=False)
    model = sedtool.train(features, **QUICK_MLP)
    full, held_out = (member.info for member in read_model(model).members)
    assert full.classes == held_out.classes == ("high", "low", "rare")
    assert len(full.trained_on | full.validated_on) == 8

    alone = sedtool.train(features, **QUICK_MLP, fold="none")
    soundfile.write("new.wav", scene(99)[0], RATE)
    np.testing.assert_array_equal(probabilities("new.wav", model), probabilities("new.wav", alone))

    scored = sedtool.ProbabilitiesFile(sedtool.predict([features, model])).info
    assert (len(scored.recordings), scored.seen) == (2, frozenset())
    assert not any(held_out.saw(recording.fingerprint) for recording in scored.recordings)


def test_init_starts_each_member_from_its_counterpart(tones):
    features = relabelled(tones, folds=False)
    first = sedtool.train(features, recipe="mlp", settings={"epochs": 1})
    second = sedtool.train(features, init=first, settings={"epochs": 1, "learning_rate": 1e-9})
    for old, new in zip(read_model(first).members, read_model(second).members, strict=True):
        assert new.info.evaluation_only == old.info.evaluation_only
        np.testing.assert_allclose(new.weights[0][()], old.weights[0][()], atol=1e-6)


def test_a_class_of_one_fold_is_not_diluted_by_the_member_that_lacks_it(tones):
    model = sedtool.train(relabelled(tones, folds=True), **QUICK_MLP)
    assert [len(member.info.classes) for member in read_model(model).members] == [2, 3]
    assert np.median(probabilities("corpus/r0.wav", model)[:, 2]) > 0.8


def test_a_class_that_only_the_validation_fold_has_is_trained_on():
    parts = split(dataset("aaba", [1, 2, 2, 3], validation_folds={1: 2}), 1, "training")
    assert ([r.name for r in parts.training], len(parts.validation)) == (["r2", "r3"], 1)


def test_a_layouts_own_validation_fold_is_used():
    parts = split(dataset("aaaa", [1, 2, 3, 4], validation_folds={1: 2}), 1, "training")
    assert ([r.fold for r in parts.training], [r.fold for r in parts.validation]) == ([3, 4], [2])


def test_what_cannot_be_trained_is_said_at_once(tones):
    with pytest.raises(UsageError, match="there is no fold 3; give 1, 2, all or none"):
        sedtool.train(tones.features, fold=3)
    with pytest.raises(InputError, match="is a model file; this command takes features"):
        sedtool.train(tones.model)
    with pytest.raises(InputError, match="no labelled events"):
        sedtool.train(sedtool.extract(shutil.copy(tones.corpus / "r0.wav", "."), **FEATURE))
    with pytest.raises(InputError, match="too few"):
        split(dataset("a"), HOLD_OUT, "training")
