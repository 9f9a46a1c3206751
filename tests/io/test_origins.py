from datetime import datetime
from pathlib import Path

import pytest

from sedtool import InputError, UsageError
from sedtool.io.audio.origins import Origins


@pytest.mark.parametrize(
    ("names", "sites"),
    [
        ("a/north/Data/1.wav a/south/Data/1.wav", ["north", "south"]),
        ("D:\\a\\north\\1.wav D:\\a\\south\\1.wav", ["north", "south"]),
        ("a/north/1.wav a/north/2.wav", ["north", "north"]),
        ("a/north/20260412/1.wav a/north/20260413/1.wav", ["north", "north"]),
        ("a/north/2026-04-12/1.wav", ["north"]),
        ("a/north/1.wav a/1.wav", ["north", "a"]),
        ("1.wav 2.wav", ["", ""]),
    ],
)
def test_the_site_is_the_first_folder_that_differs(names, sites):
    assert Origins(names.split(), {}).sites == sites


def test_a_given_root_decides_where_only_one_site_was_analysed():
    paths = {name: str(Path("a/north", name).resolve()) for name in ("card1/1.wav", "card2/1.wav")}
    assert Origins(list(paths), paths).sites == ["card1", "card2"]
    assert Origins(list(paths), paths, roots=["a"]).sites == ["north", "north"]


def test_a_pattern_reads_the_file_name_unless_it_has_a_slash():
    names = ["x_y/SM4_20260412_053000.wav"]
    assert Origins(names, {}, site_pattern="^([^_]+)_").sites == ["SM4"]
    assert Origins(names, {}, site_pattern=r"_(\w)/").sites == ["y"]
    with pytest.raises(InputError, match="has no site like"):
        Origins(names, {}, site_pattern="plot").sites  # noqa: B018
    with pytest.raises(UsageError, match="--site-pattern"):
        Origins(names, {}, site_pattern="(").sites  # noqa: B018


def test_a_table_lists_recordings_or_their_folders():
    Path("sites.csv").write_text("Spring\nFile;Site\nCard1;bog\n\ncard1/moved;wood\n3.WAV;lake\n")
    names = ["a/card1/1.wav", "a/card1/moved/2.wav", "a/card1/3.wav"]
    assert Origins(names, {}, site_table="sites.csv").sites == ["bog", "wood", "lake"]
    with pytest.raises(InputError, match=r"no site for 'b/4\.wav'"):
        Origins(["b/4.wav"], {}, site_table="sites.csv").sites  # noqa: B018


def test_a_missing_clock_time_is_an_error_only_where_all_are_needed():
    origins = Origins(["20260412_053000.WAV", "owl.wav"], {})
    known = [datetime(2026, 4, 12, 5, 30), None]
    assert list(map(origins.start_if_known, origins.names)) == known
    with pytest.raises(InputError, match="no clock time"):
        origins.starts  # noqa: B018
