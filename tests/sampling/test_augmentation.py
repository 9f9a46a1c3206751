import numpy as np
import pytest

import sedtool
from sedtool.recipes.loading import load_recipe
from sedtool.sampling.augmentation import AugmentedBatches
from sedtool.sampling.auto_settings import with_auto_values
from sedtool.sampling.examples import TAGGED, TrainingExample, interleaved, mixture
from sedtool.sampling.sequences import UNKNOWN
from sedtool.sampling.spectra import UNIT, Spectra
from sedtool.sampling.training_data import TrainingData

HOP = 0.02


def spectra_of(folder, frames, events):
    np.save(folder / "a.npy", frames)
    rows = "".join(f"a.npy\t{a * HOP}\t{b * HOP}\t{label}\n" for a, b, label in events)
    (folder / "labels.tsv").write_text("filename\tonset\toffset\tevent_label\n" + rows)
    path = sedtool.extract(folder / "a.npy", labels=folder / "labels.tsv", feature="array", hop=HOP)
    return Spectra(TrainingData([path]).corpora(None, "none")[0])


def examples(spectra, epoch=1, **settings):
    recipe = load_recipe("detector", feature="array", settings={"steps": 5} | settings)
    sampler = AugmentedBatches(spectra, with_auto_values(recipe.members[0], spectra.corpus))
    sampler.start_epoch(epoch)
    batches = list(sampler(np.random.default_rng(0)))
    levels = np.concatenate([inputs["levels"] for inputs, _ in batches])
    rises = levels - levels.min(axis=1, keepdims=True)
    return rises, np.concatenate([targets["activity"] for _, targets in batches])


@pytest.mark.parametrize("length", [200, 3000])
def test_labels_stay_on_their_frames(tmp_path, length):
    frames = np.zeros((length, 16))
    events = [(first, first + 10, "beep") for first in range(40, length - 10, 130)]
    for first, stop, _ in events:
        frames[first:stop] = 10
    rises, activity = examples(spectra_of(tmp_path, frames, events))
    np.testing.assert_array_equal(rises.mean(axis=(2, 3)) > 0.3, activity[..., 0] > 0.5)


def test_a_rare_class_is_drawn_often(tmp_path):
    events = [(first, first + 50, "common") for first in range(0, 50_000, 100)]
    spectra = spectra_of(tmp_path, np.zeros((50_000, 2)), [*events, (7000, 7020, "rare")])
    shares = [examples(spectra, **s)[1][..., 1].any(axis=1).mean() for s in ({}, {"balance": 0})]
    assert shares[0] > 0.1 > shares[1]


def test_only_bands_that_resemble_their_neighbours_are_a_spectrum(tmp_path):
    embedding = np.random.default_rng(0).normal(size=(500, 24))
    assert not spectra_of(tmp_path, embedding, [(0, 9, "a")]).ordered
    assert spectra_of(tmp_path, embedding.cumsum(axis=1), [(0, 9, "a")]).ordered


def test_a_mixture_adds_energies_and_weighs_cues_by_them():
    def example(energy, cue, directions):
        levels = np.full((1, 2, 4), np.log(energy) / UNIT)
        active = np.any(directions, axis=1)[None].repeat(2, axis=0)
        return TrainingExample(levels, 0, active, np.full((1, 1, 4), cue), np.array([directions]))

    ahead, left, none = [1, 0, 0], [0, 1, 0], [0, 0, 0]
    mixed = mixture(example(3, 1, [ahead, ahead, none]), example(1, -1, [none, left, left]))
    np.testing.assert_allclose(np.exp(UNIT * mixed.levels), 4)
    np.testing.assert_allclose(mixed.cues, 0.5)
    assert mixed.activity.all()
    assert mixed.directions.tolist() == [[ahead, none, left]]


def test_in_a_mixture_a_class_is_absent_only_where_both_parts_say_so():
    def example(*activity):
        return TrainingExample(np.zeros((1, 1, 4)), 0, np.array([activity]))

    mixed = mixture(
        example(0, 0, 0, 1, 1, TAGGED), example(0, UNKNOWN, TAGGED, 0, UNKNOWN, UNKNOWN)
    )
    assert mixed.activity.tolist() == [[0, UNKNOWN, TAGGED, 1, 1, TAGGED]]


def test_the_changes_fade_out(tmp_path):
    events = [(first, first + 20, "beep") for first in range(0, 3000, 100)]
    spectra = spectra_of(tmp_path, np.zeros((3000, 2)), events)
    early, late = (examples(spectra, epoch, steps=10, fade=1.2)[1].mean() for epoch in (1, 10))
    assert early > 0.28  # Sums of two excerpts hold more events than the recording does.
    assert late == pytest.approx(0.2, abs=0.03)


def test_interleaved_examples_take_turns_and_keep_their_targets():
    def example(values):
        return TrainingExample(np.reshape(values, (1, -1, 1)), 0, np.reshape(values, (-1, 1)))

    both = interleaved(example([1, 2, 3, 4]), example([5, 6, 7, 8]), np.array([2, 0]))
    assert both.levels.ravel().tolist() == [1, 5, 2, 3, 6, 7, 4, 8]
    assert both.activity.ravel().tolist() == both.levels.ravel().tolist()
