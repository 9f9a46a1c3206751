import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedtool import Event, EventTable, InputError, LabelOptions, UsageError, read_events
from sedtool.io.annotations import save_events, write_events

TABLE = EventTable.of(
    {
        "/data/north/a.wav": [Event(0.1 + 0.2, 2, "owl", 0.5)],
        "/data/north/quiet.wav": [],
        "/data/south/a.wav": [Event(3, 4, "=1+1", 0.75)],
    }
)


def written(tables, format="tsv", **options):
    stream = io.StringIO()
    write_events(tables, stream, format=format, **options)
    return stream.getvalue()


def test_our_table():
    assert written(TABLE).splitlines() == [
        "filename\tonset\toffset\tevent_label\tscore",
        "/data/north/a.wav\t0.30000000000000004\t2.0\towl\t0.5",
        "/data/north/quiet.wav\t\t\t\t",
        "/data/south/a.wav\t3.0\t4.0\t'=1+1\t0.75",
    ]


def test_formats_for_programs_keep_text_as_it_is():
    assert written(TABLE, "dcase").splitlines()[1:] == [
        "/data/north/quiet.wav",
        "/data/south/a.wav\t3.0\t4.0\t=1+1",
    ]
    rows = [json.loads(line) for line in written(TABLE, "jsonl").splitlines()]
    assert rows[1:] == [
        {"filename": "/data/north/quiet.wav"},
        dict(filename="/data/south/a.wav", onset=3, offset=4, event_label="=1+1", score=0.75),  # noqa: C408
    ]


@pytest.mark.parametrize("format", ["tsv", "csv", "raven"])
@pytest.mark.parametrize("text", ["=cmd()", "+1", "-x.wav", "@SUM(A1)", " =1", "a\r=1", 'a"\n=1'])
def test_no_cell_is_a_formula(format, text):
    output = written(EventTable.of({text: [Event(0, 1, text)]}), format)
    rows = list(
        csv.reader(io.StringIO(output, newline=""), delimiter="," if format == "csv" else "\t")
    )
    assert len(rows) == 2
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in rows[1])


WORDS = st.text("aB1 ,;'\"=-#é\\", min_size=1, max_size=6).map(str.strip).filter(bool)
NAMES = WORDS.map(lambda word: word.replace("1", "n1") + ".wav")
TIMES = st.lists(st.floats(0, 1e6), min_size=2, max_size=2, unique=True).map(sorted)
EVENTS = st.lists(st.builds(lambda times, label: Event(*times, label), TIMES, WORDS), max_size=3)


@pytest.mark.parametrize("format", ["tsv", "csv", "jsonl", "raven", "dcase", "audacity"])
@settings(max_examples=40)
@given(events=st.dictionaries(NAMES, EVENTS, min_size=1, max_size=3))
def test_what_we_write_reads_back_the_same(tmp_path_factory, format, events):
    if format == "raven":
        events = {name: own for name, own in events.items() if own}
    if format == "audacity" or not events:
        events = {"labels": next(iter(events.values()), [])}
    table, path = EventTable.of(events), tmp_path_factory.getbasetemp() / "labels.txt"
    save_events(table, path, format=format)
    found = read_events(path, options=LabelOptions(exact=True))
    assert (found.recordings, list(found)) == (table.recordings, list(table))


def test_a_stream_of_tables_has_one_header_and_is_written_as_it_comes():
    stream, lines_so_far = io.StringIO(), []

    def tables():
        yield EventTable.of({"quiet": []})
        for onset in range(3):
            yield EventTable.of({"live": [Event(onset, 9, "dog", 0.5)]})
            lines_so_far.append(stream.getvalue().count("\n"))

    write_events(tables(), stream)
    assert lines_so_far == [3, 4, 5]
    assert stream.getvalue().startswith("filename\tonset\toffset\tevent_label\tscore\nquiet\t")
    assert written([], columns=["score"]) == "filename\tonset\toffset\tevent_label\tscore\n"


@pytest.mark.parametrize(
    ("format", "end"), [("audacity", "txt"), ("raven", "Table.1.selections.txt")]
)
def test_a_folder_gets_a_file_for_each_recording(tmp_path, format, end):
    save_events(TABLE, tmp_path / "out", format=format)
    files = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    assert files == {f"out/{name}.{end}" for name in ("north/a", "north/quiet", "south/a")}
    found = read_events(tmp_path / "out")
    assert [len(own) for own in found.by_recording().values()] == [1, 0, 1]


def test_a_name_cannot_lead_out_of_the_folder(tmp_path):
    table = EventTable.of({"../../a.wav": [], "C:\\b.wav": [], "/c.wav": []})
    save_events(table, tmp_path / "x" / "y" / "out", format="audacity")
    files = {path.relative_to(tmp_path / "x/y/out").as_posix() for path in tmp_path.rglob("*.txt")}
    assert files == {"a.txt", "C/b.txt", "c.txt"}


def test_labels_in_a_folder_are_replaced_only_by_force_and_inputs_never(tmp_path):
    table, mine = EventTable.of({"a.wav": [], "b.wav": []}), tmp_path / "b.txt"
    mine.write_text("1\t2\tmine\n")
    with pytest.raises(UsageError, match="--force"):
        save_events(table, tmp_path, format="audacity")
    with pytest.raises(UsageError, match="also an input"):
        save_events(table, tmp_path, format="audacity", inputs=[mine], force=True)
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "1\t2\tmine\n")
    save_events(table, tmp_path, format="audacity", force=True)
    save_events(table, tmp_path, format="audacity")
    assert mine.read_text() == ""


def test_what_a_format_cannot_hold_is_refused_or_mentioned(tmp_path, caplog):
    with pytest.raises(UsageError, match="-o FOLDER"):
        save_events(TABLE, tmp_path / "all.txt", format="audacity")
    with pytest.raises(InputError, match="would hold both"):
        save_events(EventTable.of({"a.wav": [], "a.flac": []}), tmp_path, format="audacity")
    with pytest.raises(InputError, match="cannot hold the tab"):
        written(EventTable.of({"a": [Event(0, 1, "x\ty")]}), "audacity")
    assert not list(tmp_path.iterdir())
    written(TABLE, "raven")
    assert "recordings without events (1) have no row" in caplog.text
