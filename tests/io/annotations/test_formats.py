import json

import pytest

from sedtool import Event, InputError, read_events


def tabs(text):
    return text.replace("|", "\t")


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("x.wav", {"x.wav": []}),
        ("recording 1.wav", {"recording 1.wav": []}),
        ("x.wav|street", {"x.wav": []}),
        ("0.5|2", {"own": [(0.5, 2, "unlabelled")]}),
        ("0.5|2|big car", {"own": [(0.5, 2, "big car")]}),
        ("0.5|2|1", {"own": [(0.5, 2, "1")]}),
        ("x.wav|0.5|2", {"x.wav": [(0.5, 2, "unlabelled")]}),
        ("x.wav|0.5|2|1", {"x.wav": [(0.5, 2, "1")]}),
        ("x.wav|street|0.5|2", {"x.wav": [(0.5, 2, "unlabelled")]}),
        ("x.wav|street| 0.5| 2|none", {"x.wav": [(0.5, 2, "none")]}),
        ("x.wav|0.5|2|car|x", {"x.wav": [(0.5, 2, "car")]}),
        ("x.wav|street|0.5|2|car|mixture", {"x.wav": [(0.5, 2, "car")]}),
        ("x.wav|street|0.5|2|car|mixture|x", {"x.wav": [(0.5, 2, "car")]}),
    ],
)
@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
def test_every_tut_layout(read, row, expected, delimiter):
    text = row.replace("|", delimiter)
    assert read(text.replace("0.5", "0,5") if delimiter == ";" else text, "own.ann") == expected


def test_tut_rows_may_differ_in_layout(read):
    text = tabs("My system\nq.wav|street\nx.wav|street|1|2|car\nx.wav|3|4|dog\nTotal||4|6\n")
    assert read(text, "meta.txt") == {"q.wav": [], "x.wav": [(1, 2, "car"), (3, 4, "dog")]}


def test_spaces_may_separate_the_fields(read):
    assert read("0.5  2.0 dog bark\n3 4 cat\n", "a.lab") == {
        "a": [(0.5, 2, "dog bark"), (3, 4, "cat")]
    }


def test_a_test_list_is_no_reference(read):
    with pytest.raises(InputError, match="without labels"):
        read("audio/x.wav\tstreet\n", "street_fold1_test.txt")


@pytest.mark.parametrize("row", ["dog,0.5,2,a.wav", "0.5,2,dog,a.wav"])
def test_another_order_of_columns_needs_their_numbers(read, row):
    with pytest.raises(InputError, match="--column ROLE=NUMBER"):
        read(row)
    onset = str(row.split(",").index("0.5") + 1)
    assert read(row, columns={"onset": onset}) == {"a.wav": [(0.5, 2, "dog")]}


def test_three_leading_numbers_need_the_format(read):
    text = "0.75,1,1.5,dog\n4,1,2\n"
    with pytest.raises(InputError, match="--label-format"):
        read(text)
    regions = [(0.75, 2.25, "dog"), (4, 6, "unlabelled")]
    assert read(text, format="sonic-visualiser") == {"labels": regions}
    assert read("7,1,1.5,dog\n", format="dcase") == {"7": [(1, 1.5, "dog")]}


def test_runs_of_dcase_frames_become_events(read, tmp_path):
    rows = "14,1,2,170,0\n15,1,2,170,0\n16,1,2,175,0\n15,1,3,0,0\n17,0,2,0,10\n"
    events = [(1.4, 1.6, "1"), (1.5, 1.6, "1"), (1.6, 1.7, "1"), (1.7, 1.8, "0")]
    assert read(rows) == {"labels": events}
    assert read_events(tmp_path / "labels.csv").azimuth.tolist() == [170, 0, 175, 0]

    with pytest.raises(InputError, match=r"dcase2019 \(frames of 20 ms\)"):
        read("42,3,150,-20\n43,3,150,-20\n")
    found = read_events(tmp_path / "labels.csv", format="dcase2019")
    assert list(found) == [("labels", Event(0.84, 0.88, "phone", None, 150, -20))]
    (tmp_path / "silent.csv").touch()
    assert read_events(tmp_path, format="dcase2019").recordings == ("labels", "silent")


def test_sonic_visualiser_layers_count_samples(read):
    layer = """<?xml version="1.0"?><sv><data><model id="1" sampleRate="8000"/><dataset>
        <point frame="4000" value="1" duration="2000" label="dog"/></dataset></data></sv>"""
    assert read(layer, "a.svl") == {"a": [(0.5, 0.75, "dog")]}


def test_audacity_labels_with_and_without_frequencies(read):
    text = tabs('1,200000|2,750000|"dog" bark\n\\|300,0|-1\n3,5|4,0|"owl"\n5,0|6,0|\n7,0|8,0\n')
    assert read(text, "a.wav.txt") == {
        "a.wav": [
            (1.2, 2.75, '"dog" bark'),
            (3.5, 4, '"owl"'),
            (5, 6, "unlabelled"),
            (7, 8, "unlabelled"),
        ]
    }


def test_an_empty_audacity_file_means_no_events(read):
    assert read("", "a.txt") == {"a": []}


@pytest.mark.parametrize("point", ["5.0|5.0|click", "5.0|click"])
def test_the_user_chooses_what_becomes_of_points(read, point):
    text = tabs(f"1|2|dog\n{point}\n")
    with pytest.raises(InputError, match=r"a.txt:2: .* --points SECONDS"):
        read(text, "a.txt")
    assert read(text, "a.txt", points="drop") == {"a": [(1, 2, "dog")]}
    assert read(text, "a.txt", points=0.25) == {"a": [(1, 2, "dog"), (5, 5.25, "click")]}


RAVEN = "Selection|View|Channel|Begin Time (s)|End Time (s)|Low Freq (Hz)|High Freq (Hz)"
TABLE = "night.Table.1.selections.txt"


def test_raven_selections_count_once_whatever_the_views(read):
    text = f"""{RAVEN}|Annotation|Who calls
1|Waveform 1|1|1.5|2|0|9||
1|Spectrogram 1|1|1.5|2|0|9||owl
1|Spectrogram 1|2|1.5|2|0|9||owl
2|Waveform 1|1|1.5|2|0|9||owl
1|Waveform 1|1|7|8|0|9||frog
"""
    assert read(tabs(text), TABLE) == {"night": [(1.5, 2, "owl"), (1.5, 2, "owl"), (7, 8, "frog")]}
    with pytest.raises(InputError, match="selection 1 is 'owl' and 'bat'"):
        read(tabs(text + "1|Spectrogram 2|1|1.5|2|0|9||bat\n"), TABLE)


@pytest.mark.parametrize("columns", ["", "|Begin File|File Offset (s)|Species"])
def test_a_raven_header_alone_means_no_events(read, columns):
    assert read(tabs(RAVEN + columns + "\n"), TABLE) == {"night": []}


def test_raven_sequences_go_back_to_each_files_clock(read):
    text = rf"""{RAVEN}|Begin Path|End File|File Offset (s)|Species
1|Spectrogram 1|1|58|61.5|0|9|D:\owls\n1.wav|n2.wav|58|owl
2|Spectrogram 1|1|63.5|64.7|0|9|D:\owls\n2.wav|n2.wav|3.5|frog
"""
    assert read(tabs(text), TABLE) == {
        r"D:\owls\n1.wav": [(58, 60, "owl")],
        r"D:\owls\n2.wav": [(3.5, 4.7, "frog"), (0, 1.5, "owl")],
    }


@pytest.mark.parametrize(
    ("column", "cells", "wanted"),
    [("Begin File", ("a.wav", "b.wav"), "File Offset"), ("File Offset (s)", (1, 3), "Begin File")],
)
def test_a_raven_sequence_needs_both_file_and_offset(read, column, cells, wanted):
    rows = f"1|W|1|1|2|0|9|{cells[0]}\n2|W|1|63|64|0|9|{cells[1]}\n"
    with pytest.raises(InputError, match=f"add the measurement '{wanted}"):
        read(tabs(f"{RAVEN}|{column}\n{rows}"), TABLE)


def jams(*annotations):
    return json.dumps({"file_metadata": {"duration": 10}, "annotations": annotations})


SIREN = {"namespace": "tag_open", "data": [{"time": 0.1, "duration": 0.2, "value": "siren"}]}
SCAPER = {
    "namespace": "scaper",
    "data": [
        {"time": 0, "duration": 10, "value": {"label": "park", "role": "background"}},
        {"time": 2, "duration": 1, "value": {"label": "dog", "role": "foreground"}},
    ],
}


def test_jams_durations_become_offsets(read):
    dense = {"data": {"time": [0.1], "duration": [0.2], "value": ["siren"], "confidence": [None]}}
    assert (
        read(jams(SIREN), "a.jams") == read(jams(dense), "a.jams") == {"a": [(0.1, 0.3, "siren")]}
    )


def test_one_jams_annotation_is_chosen(read):
    with pytest.raises(InputError, match=r"--tier NUMBER; it holds 1 tag_open; 2 scaper"):
        read(jams(SIREN, SCAPER), "a.jams")
    for tier in ("2", "scaper"):
        assert read(jams(SIREN, SCAPER), "a.jams", tiers=[tier]) == {"a": [(2, 3, "dog")]}


@pytest.mark.parametrize("text", ["[]", "{", jams({"data": [{"time": 1, "value": "x"}]}), jams()])
def test_damaged_jams_is_refused(read, text):
    with pytest.raises(InputError, match=r"a\.jams"):
        read(text, "a.jams")


def short_grid(*tiers):
    """Each tier is a name and then its intervals or points."""
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        0,
        5,
        "<exists>",
        len(tiers),
    ]
    for name, *entries in tiers:
        kind = "IntervalTier" if len(entries[0]) == 3 else "TextTier"
        lines += [f'"{kind}"', f'"{name}"', 0, 5, len(entries)]
        lines += [cell for *times, text in entries for cell in (*times, f'"{text}"')]
    return "".join(f"{line}\n" for line in lines)


GRID = short_grid(
    ("near", (0, 1.25, ""), (1.25, 5, 'caf\u00e9 ""noise""')), ("far", (0, 2, ""), (2, 5, "car"))
)
LONG_GRID = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 1
xmax = 5
tiers? <exists>
size = 1
item []:
    item [1]:
        class = "IntervalTier"
        name = "events"
        xmin = 1
        xmax = 5
        intervals: size = 2
        intervals [1]:
            xmin = 1
            xmax = 2.5
            text = "dog"
        intervals [2]:
            xmin = 2.5
            xmax = 5
            text = ""
"""


@pytest.mark.parametrize(
    "content", [GRID, GRID.encode("utf-16"), GRID.rstrip(), GRID.replace("\n", "\r\n")]
)
def test_textgrid_tiers_overlap_and_gaps_are_no_events(read, content):
    assert read(content, "a.TextGrid") == {"a": [(1.25, 5, 'café "noise"'), (2, 5, "car")]}


def test_the_long_form_of_a_textgrid(read):
    assert read(LONG_GRID, "a.TextGrid") == {"a": [(1, 2.5, "dog")]}


def test_textgrid_tiers_can_be_chosen_and_can_be_the_classes(read):
    assert read(GRID, "a.TextGrid", tiers=["far"]) == {"a": [(2, 5, "car")]}
    marked = short_grid(("dog", (0, 5, "x")), ("car", (0, 5, "x")))
    with pytest.raises(InputError, match="--column label=tier"):
        read(marked, "a.TextGrid")
    found = read(marked, "a.TextGrid", columns={"label": "tier"})
    assert found == {"a": [(0, 5, "dog"), (0, 5, "car")]}
    points = short_grid(("clicks", (1.5, "click")))
    assert read(points, "a.TextGrid", points=0.5) == {"a": [(1.5, 2, "click")]}


@pytest.mark.parametrize("end", ['"car"', '"IntervalTier"\n"far"', "<exists>"])
def test_a_textgrid_that_is_cut_short_is_refused(read, end):
    with pytest.raises(InputError, match=r"a\.TextGrid"):
        read(GRID[: GRID.index(end)], "a.TextGrid")


def test_rttm_holds_durations(read):
    text = """;; a comment
SPKR-INFO rec1 1 <NA> <NA> <NA> adult alice <NA> <NA>
SPEAKER rec1 1 0.50 2.25 <NA> <NA> alice <NA> <NA>

SPEAKER  rec.2\t1 7.30 0.80 <NA> <NA> bob <NA>
"""
    assert read(text, "a.rttm") == {"rec1": [(0.5, 2.75, "alice")], "rec.2": [(7.3, 8.1, "bob")]}
    with pytest.raises(InputError, match="in one word"):
        read("SPEAKER rec1 1 0.5 2 <NA> <NA> dog bark <NA> <NA>\n", "a.rttm")


def test_a_folder_mixes_formats_and_keeps_equal_names_apart(tmp_path):
    raven = f"{RAVEN}|Begin File|Species\n1|W|1|1|2|0|9|night.wav|"
    files = {
        f"north/{TABLE}": raven + "owl",
        f"south/{TABLE}": raven + "frog",
        "b.2026.txt": "0.1|0.3|siren",
        "b.2026.jams": jams(SIREN),
        "quiet.TXT": "",
        "README.txt": "Labels of 2026",
        "._quiet.txt": "\0\5",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(tabs(text))
    table = read_events(tmp_path)
    assert table.recordings == ("b.2026", "north/night.wav", "quiet", "south/night.wav")
    assert [event.label for _, event in table] == ["siren", "owl", "frog"]

    (tmp_path / "b.2026.txt").write_text("1\t2\tsiren")
    with pytest.raises(InputError, match=r"annotates 'b.2026', and so does .*b.2026.jams"):
        read_events(tmp_path)
    assert read_events(tmp_path, format="jams").recordings == ("b.2026",)
