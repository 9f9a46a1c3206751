import pandas as pd
import pytest

import sedtool
from sedtool import Event, EventTable, InputError, LabelOptions

EVENTS = EventTable.of(
    {
        "a.wav": [Event(0.125, 1.5, "owl", 0.75, low_hz=100, high_hz=900), Event(2, 3, "7", 0.25)],
        "b c.wav": [Event(0, 1, 'say "hi", twice', 1)],
        "quiet.wav": [],
    }
)


def test_the_data_frame_is_our_table_as_pandas_reads_it():
    sedtool.save_events(EVENTS, "events.csv")
    expected = pd.read_csv("events.csv")
    pd.testing.assert_frame_equal(sedtool.to_pandas(EVENTS), expected, check_dtype=False)


@pytest.mark.parametrize("events", [EVENTS, EventTable.of({"a.wav": []}), EventTable.of({})])
def test_a_table_comes_back_whole(events):
    frame = sedtool.to_pandas(events)
    for each in frame, frame.set_index("filename"):
        back = sedtool.from_pandas(each)
        assert (list(back), back.recordings) == (list(events), events.recordings)


def test_other_columns_are_read_and_checked_as_in_a_file():
    frame = pd.DataFrame({"start": [1.0], "end": [2.5], "animal": ["owl"]})
    options = LabelOptions(columns={"label": "animal"})
    assert list(sedtool.from_pandas(frame, name="a", options=options)) == [
        ("a", Event(1, 2.5, "owl"))
    ]
    with pytest.raises(InputError, match="the data frame"):
        sedtool.from_pandas(frame.assign(end=0.5), options=options)


def test_extra_columns_are_kept():
    frame = sedtool.to_pandas(EVENTS.with_extra(laeq=EVENTS.offset * 10))
    assert frame.laeq.tolist()[:3] == [15, 30, 10]
