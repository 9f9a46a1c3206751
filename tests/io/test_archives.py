import io
import random
import shutil
import subprocess
import zipfile

import pytest

from sedtool import InputError
from sedtool.io.downloads.archives import unpack

FILES = {"set/a.wav": random.Random(0).randbytes(150_000), "set/b.csv": b"1,2\n" * 100_000}


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}


def in_two_parts(folder, files, damage=bytes):
    whole = io.BytesIO()
    with zipfile.ZipFile(whole, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    content = damage(whole.getvalue())
    (folder / "x.z01").write_bytes(b"PK\7\x08" + content[:50])
    (folder / "x.zip").write_bytes(content[50:])
    return [folder / "x.z01", folder / "x.zip"]


@pytest.mark.skipif(not shutil.which("zip"), reason="needs the zip command")
@pytest.mark.parametrize("options", [[], ["-0"], ["-fz"]], ids=["deflated", "stored", "zip64"])
def test_an_archive_that_zip_has_split(tmp_path, options):
    (tmp_path / "set").mkdir()
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    subprocess.run(["zip", "-qr", "-s", "64k", *options, "x.zip", "set"], cwd=tmp_path, check=True)
    parts = sorted(tmp_path.glob("x.z*"))
    assert len(parts) > 2
    unpack(parts, tmp_path / "out")
    assert contents(tmp_path / "out") == FILES


@pytest.mark.parametrize(
    ("files", "damage", "message"),
    [
        (FILES, lambda content: content.replace(b"1,2", b"1,3"), "fails its checksum"),
        (FILES, lambda content: content[:100_000], "fails its checksum"),
        ({"../outside.txt": b"x"}, bytes, "lies outside"),
    ],
)
def test_a_bad_split_archive_is_refused(tmp_path, files, damage, message):
    with pytest.raises(InputError, match=message):
        unpack(in_two_parts(tmp_path, files, damage), tmp_path / "out")
    assert not (tmp_path / "outside.txt").exists()
