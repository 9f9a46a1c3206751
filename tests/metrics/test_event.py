from itertools import permutations

from hypothesis import given

from sedtool.core.events import Event, EventTable
from sedtool.metrics.event import Collar, count_events
from sedtool.metrics.intersection import count_intersections
from tests.metrics.cases import events, table


def test_greedy_matching_can_lose_a_hit():
    reference = EventTable.of({"a": [Event(1.15, 3, "dog"), Event(0.9, 3, "dog")]})
    estimate = EventTable.of({"a": [Event(1.0, 3, "dog"), Event(1.3, 3, "dog")]})
    hits = [
        count_events(reference, estimate, matching=matching).scores()["counts"]["hits"]
        for matching in ("optimal", "greedy")
    ]
    assert hits == [2, 1]


@given(events(step=0.5, most=5), events(step=0.5, most=5))
def test_hits_are_the_most_of_any_pairing(reference, estimate):
    def hit(true, found):
        allowed = max(2, 0.5 * (true.offset - true.onset))
        return (
            found is not None
            and true.label == found.label
            and abs(true.onset - found.onset) <= 2
            and abs(true.offset - found.offset) <= allowed
        )

    def most(true, found):
        padded = found + [None] * (len(true) - len(found))
        return max(sum(map(hit, true, order)) for order in permutations(padded, len(true)))

    scores = count_events(table(reference), table(estimate), collar=Collar(2)).scores()
    assert scores["counts"]["hits"] == sum(most(reference[n], estimate[n]) for n in reference)


def test_pieces_together_cover_a_reference():
    # reference  |dog-------------|
    # estimate   |dog|  |dog|          |dog|
    reference = EventTable.of({"a": [Event(0, 4, "dog")]})
    estimate = EventTable.of({"a": [Event(0, 1, "dog"), Event(2, 3, "dog"), Event(5, 6, "dog")]})
    counts = count_intersections(reference, estimate).scores()["counts"]
    assert (counts["hits"], counts["false_alarms"]) == (1, 1)


def test_a_repeated_detection_covers_no_more_than_one():
    reference = EventTable.of({"a": [Event(0, 4, "dog")]})
    estimate = EventTable.of({"a": [Event(0, 1, "dog")] * 4})
    assert count_intersections(reference, estimate).scores()["counts"]["hits"] == 0
