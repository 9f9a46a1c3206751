from sedtool.core.events import Event, EventTable
from sedtool.metrics.segment import segment_scores


def test_wrong_class_is_one_substitution():
    # reference  |car------|car------|
    # estimate   |children-|car------|
    reference = EventTable.of({"a": [Event(0, 2, "car")]})
    estimate = EventTable.of({"a": [Event(0, 1, "children"), Event(1, 2, "car")]})
    scores = segment_scores(reference, estimate)
    errors = [scores["counts"][kind] for kind in ("substitutions", "deletions", "insertions")]
    assert errors == [1, 0, 0]
    assert (scores["micro"]["error_rate"], scores["micro"]["f_measure"]) == (0.5, 0.5)
