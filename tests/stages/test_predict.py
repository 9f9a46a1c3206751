import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool import InputError
from sedtool.io.store.model import read_model, write_model
from sedtool.io.store.probabilities import ProbabilitiesFile
from tests.tones import FEATURE, RATE, scene


def activity(path):
    file = ProbabilitiesFile(path)
    return {r.name: file.track(r, file.info.tracks[0])[:] for r in file.info.recordings}


def one_fold(tones, fold):
    model = read_model(tones.model)
    write_model(
        path := tones.model.with_name(f"fold{fold}.h5"),
        replace(model, members=[model.members[fold - 1]], digest=str(fold)),
    )
    return path


def test_a_network_that_gives_no_numbers_is_an_error_and_not_silence(tones):
    model = read_model(tones.model)
    broken = replace(model.members[0], mean=np.full_like(model.members[0].mean[()], np.nan))
    write_model(Path("broken.h5"), replace(model, members=[broken]))
    with pytest.raises(sedtool.SedtoolError, match="not numbers"):
        sedtool.predict(tones.corpus, models="broken.h5")


def test_each_recording_is_scored_by_the_fold_that_never_saw_it(tones):
    both = activity(sedtool.predict([tones.features, tones.model]))
    assert len(both) == 8
    for fold in 1, 2:
        scores = sedtool.predict([one_fold(tones, fold), tones.features])
        assert list(activity(scores)) == [f"r{n}.wav" for n in range(fold - 1, 8, 2)]
        assert sedtool.info(scores)["left_out"] == [f"r{n}.wav" for n in range(2 - fold, 8, 2)]
        for name, values in activity(scores).items():
            np.testing.assert_array_equal(values, both[name])


def test_folds_that_are_predicted_apart_score_as_the_whole(tones):
    inputs = [tones.features, tones.model]
    parts = [sedtool.predict(inputs, fold=fold) for fold in (1, 2)]
    assert list(activity(parts[1])) == ["r1.wav", "r3.wav", "r5.wav", "r7.wav"]
    assert sedtool.evaluate(parts) == sedtool.evaluate(sedtool.predict(inputs))
    with pytest.raises(sedtool.UsageError, match="no fold 3; choose from 1, 2"):
        sedtool.predict(inputs, fold=3)
    with pytest.raises(sedtool.UsageError, match="extract the audio first"):
        sedtool.predict([tones.corpus, tones.model], fold=1)


def test_audio_gives_the_same_as_its_features_and_is_marked_where_seen(tones):
    model = one_fold(tones, 1)
    shutil.copy(tones.corpus / "r1.wav", "renamed.wav")
    from_audio = sedtool.predict([tones.corpus / "r0.wav", "renamed.wav"], models=model)
    from_features = activity(sedtool.predict([tones.features, model]))["r0.wav"]
    np.testing.assert_allclose(next(iter(activity(from_audio).values())), from_features, atol=1e-6)
    assert sedtool.info(from_audio)["seen"] == ["renamed.wav"]


def test_new_audio_gets_the_mean_of_the_folds_and_its_events_are_found(tones):
    samples, events = scene(99, seconds=41, rate=22050, channels=2)
    soundfile.write("new.flac", samples[:-1], 22050)
    scores = sedtool.predict("new.flac", models=tones.model)
    folds = [activity(sedtool.predict("new.flac", models=one_fold(tones, k))) for k in (1, 2)]
    mean = np.mean([fold["new.flac"] for fold in folds], axis=0)
    np.testing.assert_allclose(activity(scores)["new.flac"], mean, atol=1e-6)
    found = [event for _, event in sedtool.detect(scores, min_duration=0.2)]
    assert [event.label for event in found] == [label for *_, label in events]
    times = [(event.onset, event.offset) for event in found]
    np.testing.assert_allclose(times, [event[:2] for event in events], atol=0.08)


def test_an_event_ends_with_its_recording(tones):
    soundfile.write("a.wav", scene(0)[0][: RATE + 40], RATE)
    assert sedtool.detect(sedtool.predict("a.wav", models=tones.model)).offset.max() == 1.005


def test_features_that_do_not_fit_the_model_are_named(tones):
    other = sedtool.extract(tones.corpus, **FEATURE | {"bands": 12})
    with pytest.raises(InputError, match="has features with bands 12, but the model takes 16"):
        sedtool.predict([other, tones.model])
    with pytest.raises(InputError, match="is a features file; this command takes model"):
        sedtool.predict(tones.corpus, models=tones.features)


def test_audio_or_a_model_replaced_with_cp_p_is_not_stale(tones):
    def copy(source, target):
        shutil.copy(source, target)
        os.utime(target, (0, 0))

    def predicted(**options):
        return activity(sedtool.predict("a.wav", models="m.h5", **options))["a.wav"]

    model = read_model(tones.model)
    for number, member in enumerate(model.members):
        write_model(Path(f"{number}.h5"), replace(model, members=[member]))
    copy(tones.corpus / "r0.wav", "a.wav")
    copy("0.h5", "m.h5")
    before = predicted(output="p.h5")
    for change in (tones.corpus / "r1.wav", "a.wav"), ("1.h5", "m.h5"):
        copy(*change)
        after = predicted(output="p.h5")
        assert not np.array_equal(after, before)
        np.testing.assert_array_equal(after, predicted(force=True))
        before = after


@pytest.mark.parametrize("paths", [["audio"], ["audio/a.wav", "audio/gone.wav"]])
def test_a_dangling_link_is_one_bad_recording(tones, paths):
    Path("audio").mkdir()
    shutil.copy(tones.corpus / "r0.wav", "audio/a.wav")
    Path("audio/gone.wav").symlink_to("absent.wav")
    with pytest.raises(sedtool.PartialResult) as raised:
        sedtool.predict(paths, models=tones.model, keep_going=True)
    assert (len(activity(raised.value.path)), len(raised.value.failures)) == (1, 1)
    assert "gone.wav" in str(raised.value.failures[0])


def test_a_cut_file_is_scored_only_on_request(tones):
    Path("cut.wav").write_bytes((tones.corpus / "r0.wav").read_bytes()[: 44 + 2 * 3 * RATE])
    kept = sedtool.predict("cut.wav", models=tones.model, allow_truncated=True, output="p.h5")
    assert sedtool.info(kept)["seconds"] == 3
    with pytest.raises(InputError, match="cut short"):
        sedtool.predict("cut.wav", models=tones.model, output="p.h5")
