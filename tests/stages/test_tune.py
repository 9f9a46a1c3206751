from dataclasses import replace

import numpy as np
import pytest

import sedtool
from sedtool.core.checked import labelled_spans
from sedtool.io.store.model import read_model, write_model
from sedtool.io.store.probabilities import ProbabilitiesFile, write_probabilities
from sedtool.sampling.corpus import LabelledClip
from tests.support import run


def rewritten(tones, path, levels, **changes):
    """Probabilities that are `levels(fold)`: outside and inside events, for each class."""
    file = ProbabilitiesFile(sedtool.predict([tones.features, tones.model]))
    info, events = file.info, file.references.by_recording()

    def blocks(_):
        for each in info.recordings:
            cells = info.grid.frames(each.duration)
            active = LabelledClip(each, None, events[each.name]).coverage(info.grid, 0, cells) > 0.5
            outside, inside = levels(each.fold)
            yield np.where(active, inside, outside).astype(np.float32)

    write_probabilities(
        path, blocks, info=replace(info, **changes), references=file.references, digest=""
    )
    return path


def thresholds(settings):
    return settings.by_class("threshold", ("high", "low")).tolist()


def test_each_class_gets_the_threshold_that_separates_it(tones, tmp_path):
    scores = rewritten(tones, tmp_path / "s.h5", lambda _: ([0.15, 0.75], [0.25, 0.85]))
    tuned = read_model(sedtool.tune([tones.model, scores], metric="event"))
    assert thresholds(tuned.detection) == [0.2, 0.8]
    assert (tuned.provenance["before"], tuned.provenance["after"]) == (0, 1)


def test_a_fold_is_scored_with_the_settings_of_the_others(tones, tmp_path):
    levels = {1: (0.15, 0.25), 2: (0.75, 0.85)}
    scores = rewritten(tones, tmp_path / "s.h5", levels.get)
    tuned = read_model(sedtool.tune([tones.model, scores], metric="event"))
    by_fold = {member.info.fold: thresholds(member.info.detection) for member in tuned.members}
    assert by_fold == {1: [0.8, 0.8], 2: [0.2, 0.2]}
    assert tuned.provenance["after"] == 0


def test_detections_in_unchecked_time_do_not_sway_the_tuning(tones, tmp_path):
    file = ProbabilitiesFile(rewritten(tones, tmp_path / "s.h5", lambda _: (0.15, 0.25)))
    # The later events lose their labels, and would be false alarms.
    early = file.references.rows(file.references.offset < np.median(file.references.offset))
    labels = replace(file.labels, events=early.reindex(recordings=dict(list(early))))
    for name, checked in ("partly.h5", labelled_spans(labels)), ("wholly.h5", None):
        write_probabilities(
            tmp_path / name,
            lambda key: (file.track(each, key)[:] for each in file.info.recordings),
            info=file.info,
            references=replace(labels, checked=checked),
            digest=name,
        )
        tuned = read_model(sedtool.tune([tones.model, tmp_path / name], metric="event"))
        assert (tuned.provenance["after"] == 1) == (name == "partly.h5")


def test_good_probabilities_keep_the_plain_settings(tones, tmp_path):
    scores = rewritten(tones, tmp_path / "s.h5", lambda _: (0.01, 0.99))
    detection = read_model(sedtool.tune([tones.model, scores], figure="error_rate")).detection
    assert thresholds(detection) == [0.5, 0.5]
    assert not any([*detection.median.values(), *detection.max_gap.values()])


def test_a_single_test_fold_counts_as_seen_once_it_is_tuned_on(tones, tmp_path):
    model = read_model(tones.model)
    write_model(tmp_path / "one.h5", replace(model, members=model.members[:1], digest="one"))
    tuned = sedtool.tune([tones.features, tmp_path / "one.h5"])
    with pytest.raises(sedtool.InputError, match="has seen all 8"):
        sedtool.predict([tones.features, tuned])


def test_seen_foreign_or_unlabelled_probabilities_are_refused(tones, tmp_path):
    def plain(_):
        return 0.1, 0.9

    seen = rewritten(tones, tmp_path / "seen.h5", plain, seen=frozenset({"r0.wav"}))
    foreign = rewritten(tones, tmp_path / "foreign.h5", plain, classes=("cat", "dog"))
    unlabelled = sedtool.predict(tones.corpus / "r0.wav", models=tones.model)
    for scores, message in (
        (seen, "r0.wav"),
        (foreign, "another model"),
        (unlabelled, "no labelled"),
    ):
        with pytest.raises(sedtool.InputError, match=message):
            sedtool.tune([tones.model, scores])


def test_the_command_passes_the_features_on(tones):
    done = run("tune", "-o", "tuned.h5", stdin=f"{tones.model}\n{tones.features}\n")
    assert done.stdout.splitlines() == ["tuned.h5", str(tones.features)]
    assert "settings from the others" in done.stderr


def test_the_user_is_told_that_the_held_out_score_stays_untuned(tones, tmp_path, caplog):
    scores, model = (
        rewritten(tones, tmp_path / "s.h5", lambda _: (0.1, 0.9)),
        read_model(tones.model),
    )
    sedtool.tune([tones.model, scores])
    assert "untuned" not in caplog.text
    held_out = model.members[0].with_info(
        evaluation_only=True, trained_on=frozenset(), validated_on=frozenset()
    )
    write_model(
        tmp_path / "m.h5", replace(model, members=[held_out, *model.members[1:]], digest="")
    )
    sedtool.tune([tmp_path / "m.h5", scores])
    assert "will still give the untuned score" in caplog.text
