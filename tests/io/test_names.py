from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedtool import InputError
from sedtool.io.names import match_names


@pytest.mark.parametrize(
    ("names", "known", "expected"),
    [
        (["audio/street/a.wav"], ["/data/a.flac", "/data/b.flac"], ["/data/a.flac"]),
        ([r"D:\Owls\Night.WAV"], ["owls/night.wav"], ["owls/night.wav"]),
        (["cafe\u0301"], ["caf\u00e9.wav"], ["caf\u00e9.wav"]),
        (["a.wav"], ["a.wav.npy"], ["a.wav.npy"]),
        (["Y_30.000_40.000"], ["Y_30.000_40.wav", "Y_30.000_40.000.wav"], ["Y_30.000_40.000.wav"]),
        ([r"C:\n\a.wav", "s/a"], ["/x/s/a.wav", "/x/n/a.wav"], ["/x/n/a.wav", "/x/s/a.wav"]),
        (["a", "sub/a"], ["/x/sub/a.wav", "/x/a.wav"], ["/x/a.wav", "/x/sub/a.wav"]),
        (["a.flac", "a.wav"], ["/x/a.wav", "/x/a.flac"], ["/x/a.flac", "/x/a.wav"]),
        (["a", "A"], ["/x/A.wav", "/x/a.wav"], ["/x/a.wav", "/x/A.wav"]),
        (["a.wav", "a.flac"], ["/x/a.wav"], ["/x/a.wav", None]),
        (["n/a.wav", "s/a.wav"], ["n/a.flac", "w/a.flac"], ["n/a.flac", None]),
        (["a.1"], ["a.wav"], [None]),
    ],
)
def test_names_match_where_only_one_reading_is_possible(names, known, expected):
    matches = match_names(names, known)
    assert [matches.get(name) for name in names] == expected


@pytest.mark.parametrize(
    ("names", "known"),
    [
        (["a.wav"], ["n/a.wav", "s/a.wav"]),
        (["n/a.wav", "s/a.wav"], ["a.wav"]),
        (["w/a.wav"], ["n/a.wav", "s/a.wav"]),
        (["a"], ["a.wav", "a.flac"]),
        (["n/a.wav", "a.wav"], ["/x/n/a.wav", "/x/s/a.wav"]),
    ],
)
def test_an_ambiguous_name_is_an_error_that_names_it(names, known):
    with pytest.raises(InputError, match=r"^labels\.tsv: the recording '(w/)?a.* could be any of"):
        match_names(names, known, where="labels.tsv")


@given(st.sets(st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map("/".join), min_size=1))
def test_a_tree_matches_its_copy_on_another_computer(names):
    ours = {"D:\\old\\" + name.replace("/", "\\") + ".WAV": f"/new/{name}.flac" for name in names}
    assert match_names(ours, sorted(ours.values())) == ours


def test_a_name_never_matches_another_file_that_exists(tmp_path):
    for folder, content in ("north", "one"), ("south", "other"), ("copy", "one"):
        Path("data", folder).mkdir(parents=True)
        Path("data", folder, "X.flac").write_text(content)
    south = str(tmp_path / "data/south/X.flac")
    for north in ("data/north/X.flac", "north/X.flac", "north/X", r"D:\data\north\X.flac"):
        assert match_names([north], [south]) == match_names([south], [north]) == {}
        assert match_names([north], ["data/copy/X.flac"]) == {north: "data/copy/X.flac"}
    for name in ("X.flac", "south/X.wav", "data/moved/X.flac", "/another/machine/X.flac"):
        assert match_names([name], [south]) == {name: south}
