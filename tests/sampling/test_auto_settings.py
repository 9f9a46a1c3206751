import numpy as np
import pytest
import soundfile

import sedtool
from sedtool.recipes.loading import load_recipe
from sedtool.sampling.auto_settings import detection_settings, with_auto_values
from sedtool.sampling.training_data import TrainingData
from tests.sampling.test_augmentation import spectra_of

RECIPE = load_recipe("detector", feature="array").members[0]


def corpus_of(folder, events):
    """The events are in frames of 20 ms."""
    folder.mkdir(exist_ok=True)
    return spectra_of(folder, np.zeros((max(e[1] for e in events), 1)), events).corpus


def series(count, length, pause, label="call"):
    return [(n * (length + pause), n * (length + pause) + length, label) for n in range(count)]


def test_filters_stay_well_below_the_labelled_lengths_and_pauses(tmp_path):
    settings = detection_settings(corpus_of(tmp_path, series(40, 20, 4)))
    assert (settings.min_duration, settings.max_gap) == (0.2, 0.04)


def test_a_rare_short_class_is_not_filtered_out(tmp_path):
    events = [*series(100, 20, 4), (7, 8, "click")]
    assert detection_settings(corpus_of(tmp_path, events)).min_duration == 0.01


def test_sparse_or_few_labels_do_not_join_calls(tmp_path):
    assert detection_settings(corpus_of(tmp_path / "a", series(40, 4, 500))).max_gap == 0.02
    few = detection_settings(corpus_of(tmp_path / "b", series(5, 20, 20)))
    assert (few.min_duration, few.max_gap) == (0, 0)


def test_training_grows_with_the_hours_of_labels(tmp_path):
    one, nine = (corpus_of(tmp_path / str(n), series(n * 3600, 25, 25)) for n in (1, 9))
    assert with_auto_values(RECIPE, nine).steps == pytest.approx(
        3 * with_auto_values(RECIPE, one).steps, abs=3
    )


@pytest.mark.parametrize(("pitch", "fades_out"), [(1150, True), (3000, False)])
def test_augmentation_fades_out_where_it_would_confuse_two_pitches(tmp_path, pitch, fades_out):
    time = np.arange(8 * 8000) / 8000
    tones = np.sin(2 * np.pi * np.where(time < 4, 1000, pitch) * time) * (time % 4 > 2)
    noise = np.random.default_rng(0).normal(0, 0.01, len(time))
    soundfile.write(tmp_path / "a.wav", 0.2 * tones + noise, 8000)
    (tmp_path / "a.txt").write_text("2\t4\tlower\n6\t8\thigher\n")
    corpus = TrainingData([sedtool.extract(tmp_path / "a.wav")]).corpora(None, "none")[0]
    assert (with_auto_values(RECIPE, corpus).fade > 1) == fades_out
