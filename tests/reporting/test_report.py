import html
import re
import shutil

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool import Event, EventTable, InputError, UsageError
from sedtool.metrics.tally import aligned
from sedtool.reporting.mistakes import find_mistakes
from tests.reporting.scene import DETECTED, REFERENCE, make_scene
from tests.support import run


def text(path):
    """What a reader sees, on one line."""
    body = re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", path.read_text("utf-8"), flags=re.S)
    return " ".join(html.unescape(body).split())


def table(path, events):
    sedtool.save_events(EventTable.of(events), path)
    return path


def test_verdicts():
    # reference  |dog-|  |owl-------|    |dog|  |cat-----------|
    # detected   |dog|   |dog---|cat|           |cat|             |owl|
    true = [Event(0, 1, "dog"), Event(2, 5, "owl"), Event(6, 7, "dog"), Event(8, 20, "cat")]
    found = [Event(0, 0.5, "dog"), Event(2, 4, "dog"), Event(4, 5, "cat"), Event(8, 9, "cat")]
    found.append(Event(21, 21, "owl"))
    verdicts = find_mistakes(*aligned(EventTable.of({"a": true}), EventTable.of({"a": found})))
    assert verdicts.missed.tolist() == [False, True, True, True]
    assert verdicts.false.tolist() == [False, True, True, False, True]
    # cat, dog, owl, nothing
    assert verdicts.confusions.tolist() == [[0, 0, 0, 1], [0, 1, 0, 1], [0, 1, 0, 0], [1, 0, 1, 0]]


@pytest.mark.parametrize("options", [{}, {"threshold": 0.75}])
def test_scores_are_those_of_evaluate(scene, options):
    page = text(sedtool.report(scene.probabilities, excerpts=1, **options))
    scores = sedtool.evaluate(scene.probabilities, **options)
    assert f"Segment F-score {scores['segment']['micro']['f_measure']:.3f}" in page
    assert f"Error rate {scores['segment']['micro']['error_rate']:.3f}" in page
    assert f"Event F-score {scores['event']['micro']['f_measure']:.3f}" in page
    # references, detections, false alarms, missed, precision, recall
    assert ("dog 2 1 0 1 1.000 0.500" if options else "dog 2 2 1 1 0.333 0.500") in page
    assert "Precision and recall Of 1 s" in page
    assert "Training How each network" in page


def test_a_table_on_stdin_with_its_audio_elsewhere(scene, tmp_path):
    detected = table(tmp_path / "events.tsv", DETECTED).read_text("utf-8")
    reference = table(tmp_path / "labels.tsv", REFERENCE)
    done = run("report", "--reference", reference, "--audio", scene.audio, stdin=detected)
    page = tmp_path / done.stdout.strip()
    assert "False alarms 2 of 4 detections Missed 2 of 4 events" in text(page)
    assert page.read_text("utf-8").count("<audio") == 2


def test_without_a_reference_nothing_is_called_wrong(tmp_path):
    page = text(sedtool.report(table(tmp_path / "events.tsv", DETECTED)))
    assert re.search("Most confident detections 4 of 4 owl .* Least certain .* of 4 dog", page)
    assert "false alarm" not in page.lower()
    assert "its audio was not found; give the folder with --audio" in page


def test_no_events_at_all(tmp_path):
    events = table(tmp_path / "events.tsv", {"a.wav": []})
    assert "Detections 0" in text(sedtool.report(events))
    assert "Missed 0 of 0 events" in text(sedtool.report(events, reference=events))


def test_of_a_thousand_recordings_the_faulty_ones_are_shown(tmp_path):
    reference = {f"r{n}.wav": [Event(1, 2, "dog", azimuth=10, elevation=0)] for n in range(1000)}
    detected = reference | {"r123.wav": [], "r777.wav": [Event(36000, 36001, "dog", None, 0, 0)]}
    paths = table(tmp_path / "events.tsv", detected), table(tmp_path / "labels.tsv", reference)
    page = sedtool.report(paths[0], reference=paths[1], excerpts=4)
    shown = re.findall(r'alt="Events in (.*?)"', page.read_text("utf-8"))
    assert shown[:3] == ["r777.wav", "r777.wav", "r123.wav"]
    assert len(shown) == 4
    assert "from 3 of 1,000 recordings" in text(page)
    assert "Missed 2 of 1,000 events Direction error" in text(page)
    assert page.stat().st_size < 500_000


def test_seen_recordings_are_refused_or_flagged(tmp_path):
    scene = make_scene(tmp_path, seen=frozenset({"a.wav"}))
    with pytest.raises(InputError, match="--allow-seen"):
        sedtool.report(scene.probabilities)
    page = sedtool.report(scene.probabilities, allow_seen=True, excerpts=1)
    assert "trained or validated on 1 of these 2 recordings" in text(page)


def test_other_audio_under_the_same_name_is_not_shown(scene, tmp_path):
    shutil.copytree(scene.audio, tmp_path / "moved")
    soundfile.write(tmp_path / "moved" / "a.wav", np.zeros(8000), 8000)
    page = sedtool.report(scene.probabilities, audio=tmp_path / "moved")
    assert "a.wav: lasts 1.0 s, but the probabilities cover 10.0 s" in text(page)
    assert page.read_text("utf-8").count("<audio") == 1


def test_no_input_is_overwritten(scene):
    for target in (scene.probabilities, scene.audio / "a.wav"):
        with pytest.raises(UsageError, match="is also an input"):
            sedtool.report(scene.probabilities, output=target, force=True)
