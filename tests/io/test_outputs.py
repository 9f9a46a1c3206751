"""What an output may replace, and what becomes of drafts."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sedtool import UsageError
from sedtool.io.store import container, workspace
from sedtool.io.writer import receipts
from sedtool.io.writer.generated_folder import GeneratedFolder
from sedtool.io.writer.outputs import OutputFile, OutputFolder, file_names


def write(path, text, kind="detections", inputs=(), force=False):
    with OutputFile(path, kind, inputs=inputs, force=force).text() as stream:
        stream.write(text)


def fill(output, files):
    with output.draft() as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def content(folder):
    return {name: Path(folder, name).read_text() for name in file_names(Path(folder))}


def test_only_an_unedited_output_of_the_same_kind_is_replaced():
    Path("a.tsv").touch()
    for text in "first", "second", "third":
        write("a.tsv", text)
    shutil.copy("a.tsv", "accepted.tsv")
    for path, kind in ("a.tsv", "labels"), ("accepted.tsv", "detections"):
        with pytest.raises(UsageError, match="--force"):
            OutputFile(path, kind, inputs=[])
    Path("a.tsv").write_text("thirD")
    with pytest.raises(UsageError, match="--force"):
        OutputFile("a.tsv", "detections", inputs=[])
    write("a.tsv", "fourth", force=True)
    assert content(".") == {"a.tsv": "fourth", "accepted.tsv": "third"}


def test_a_stored_file_is_known_by_the_kind_that_it_states():
    container.write(Path("m.h5"), "model", "", {}, {})
    OutputFile("m.h5", "model", inputs=[])
    with pytest.raises(UsageError, match="is a model file"):
        OutputFile("m.h5", "features", inputs=[])


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_force_does_not_replace_an_input_under_any_name(link):
    write("a.tsv", "mine")
    link("a.tsv", "b.tsv")
    with pytest.raises(UsageError, match="also an input"):
        write("b.tsv", "", inputs=["absent", "a.tsv"], force=True)
    with pytest.raises(UsageError, match="also an input"):
        fill(OutputFolder(".", "labels", inputs=["a.tsv"], force=True), {"b.tsv": ""})


def test_a_file_saved_during_the_work_survives_and_a_device_is_written_to():
    with pytest.raises(UsageError), OutputFile("a.tsv", "labels", inputs=[]).text():
        Path("a.tsv").write_text("mine")
    write(os.devnull, "text")
    assert (content("."), Path(os.devnull).is_char_device()) == ({"a.tsv": "mine"}, True)


def test_a_folder_takes_all_of_its_files_or_none():
    folder = OutputFolder("out", "labels", inputs=[])
    fill(folder, {"a": "1", "sub/b": "1"})
    fill(folder, {"a": "2"})
    Path("out/c").write_text("mine")
    with pytest.raises(UsageError, match=r"c: exists"):
        fill(folder, {"a": "3", "c": "3"})
    fill(folder, {"sub/b": "4", "c": "mine"})
    assert content("out") == {"a": "2", "sub/b": "4", "c": "mine"}


def test_receipts_are_bounded(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(receipts, "user_state_path", lambda _: state)
    monkeypatch.setattr(receipts, "RECEIPTS_PER_FOLDER", 1)
    state = tmp_path_factory.mktemp("state")
    for number in range(100):
        write(f"{number}.tsv", "text")
    assert {len(list(folder.iterdir())) for folder in state.glob("receipts/*")} == {1}


@pytest.mark.parametrize(
    ("change", "forcible"),
    [
        (lambda: Path("out/owl/a.wav").unlink(), True),
        (lambda: Path("out/owl/a.wav").write_text("2"), True),
        (lambda: Path("out/owl/a.wav").rename("out/a.wav"), False),
    ],
)
def test_a_reviewed_folder_is_kept(change, forcible):
    def clips(files, force=False):
        fill(GeneratedFolder("out", "clips", inputs=[], curated=True, force=force), files)

    clips({"dog/old.wav": "0"})
    clips({"owl/a.wav": "1", "owl/b.wav": "1"})
    assert sorted(path.name for path in Path("out").iterdir()) == ["clips.json", "owl"]
    change()
    reviewed = content("out")
    with pytest.raises(UsageError, match="another folder"):
        clips({"c.wav": "3"}, force=not forcible)
    assert content("out") == reviewed
    if forcible:
        clips({"c.wav": "3"}, force=True)
        assert list(content("out")) == ["c.wav", "clips.json"]


def test_the_next_run_removes_a_killed_runs_draft_but_not_a_live_one():
    script = (
        "from sedtool.io.writer.generated_folder import GeneratedFolder\n"
        "with GeneratedFolder('scenes', 'synth', inputs=[]).draft() as draft:\n"
        "    print(draft, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes, text=True) as process:
        draft = Path(process.stdout.readline().strip())
        write("a.tsv", "text")
        assert draft.is_dir()
        process.kill()
    write("a.tsv", "text")
    assert [path.name for path in Path().iterdir()] == ["a.tsv"]


@pytest.mark.parametrize("memory_card", [False, True])
def test_a_copy_with_the_same_size_and_time_changes_a_files_state(monkeypatch, memory_card):
    for name in "ab":
        Path(name).write_text(name * 50_000)
        os.utime(name, (0, 0))
    if memory_card:
        monkeypatch.setattr(workspace, "COARSE_NANOSECONDS", 1)
    before = workspace.file_state("a")
    assert workspace.file_state("a") == before
    while Path("a").stat().st_ctime_ns == before[3]:  # The kernel's clock ticks every few ms.
        shutil.copy2("b", "a")
    after = workspace.file_state("a")
    assert after[:3] == before[:3]
    assert after[4] != before[4] if memory_card else after != before
