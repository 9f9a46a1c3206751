from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sedtool import Event, EventTable
from sedtool.reporting.activity import measure_activity

SECONDS = st.integers(0, 40)
EVENTS = st.builds(
    lambda a, b, label: Event(a, a + b, label), SECONDS, SECONDS, st.sampled_from("xy")
)


@given(st.lists(st.tuples(SECONDS, st.integers(41, 60), st.lists(EVENTS, max_size=5)), min_size=1))
def test_activity_equals_a_count_of_every_second(recordings):
    starts, durations, events = zip(*recordings, strict=True)
    table = EventTable.of({str(index): own for index, own in enumerate(events)})
    found = measure_activity(table, np.array(durations, float), starts=np.array(starts), period=10)

    recorded, count, active = Counter(), Counter(), Counter()
    for index, (start, duration, own) in enumerate(recordings):
        count.update((index, (start + event.onset) // 10, event.label) for event in own)
        for second in range(duration):
            cell = (index, (start + second) // 10)
            recorded[cell] += 1
            active.update({(*cell, e.label) for e in own if e.onset <= second < e.offset})

    cells = list(zip(found.recording.tolist(), found.period.tolist(), strict=True))
    assert dict(zip(cells, found.recorded.tolist(), strict=True)) == recorded
    for ours, expected in ((found.count, count), (found.active, active)):
        assert ours.tolist() == [[expected[*cell, c] for c in table.classes] for cell in cells]
