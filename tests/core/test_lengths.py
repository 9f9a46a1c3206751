from sedtool.core.events import Event, EventTable
from sedtool.core.lengths import event_lengths, time_scale


def test_touching_rows_of_one_class_and_recording_count_as_one_event():
    # a: car |--|--|   |-|     b: car    |--|
    #    dog    |--|
    a = [Event(1, 2, "car"), Event(0, 1, "car"), Event(3, 3.5, "car"), Event(1, 2, "dog")]
    lengths, labels = event_lengths(EventTable.of({"a": a, "b": [Event(2, 6, "car")]}))
    assert (lengths.tolist(), labels.tolist()) == ([2, 0.5, 1, 4], [0, 0, 1, 0])


def test_points_in_time_have_no_length():
    assert not len(event_lengths(EventTable.of({"a": [Event(1, 1, "click")]}))[0])


def test_the_time_scale_is_that_of_short_events_or_of_short_pauses():
    def scale(length, pause, labels="aaaaaaaa"):
        starts = [number * (length + pause) for number in range(8)]
        events = [Event(t, t + length, label) for t, label in zip(starts, labels, strict=True)]
        return round(time_scale(EventTable.of({"a": events})), 6)

    assert scale(0.05, 2) == 0.05
    assert scale(2, 0.05) == 0.05
    assert scale(2, 0.05, "abcdefgh") == 2  # Other classes tell these events apart.
    assert time_scale(EventTable.of({"a": []})) == float("inf")
