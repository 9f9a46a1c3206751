from collections import Counter
from pathlib import Path

import pytest

from sedtool import InputError, LabelOptions, UsageError
from sedtool.io.datasets import find_dataset, find_labels, find_recordings

HEADER = "filename|onset|offset|event_label"
TAU = "sound_event_recording,start_time,end_time,ele,azi,dist\nphone,1,2,-20,150,2\n"


def make(*empty, texts=None):
    for name, text in (dict.fromkeys(empty, "") | (texts or {})).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text.replace("|", "\t"))


def labels(dataset):
    by_recording = dataset.events.by_recording()
    return {name: [event.label for _, event in own] for name, own in by_recording.items()}


def folds(dataset):
    return {recording.name: recording.fold for recording in dataset.recordings}


def test_folders_are_searched_in_order_and_each_file_counts_once(tmp_path):
    make("in/s/a.wav", "in/n/a.wav", "in/Été 1.WAV", "in/._b.wav", "in/.trash/c.wav", "in/x.txt")
    Path("in/n/loop").symlink_to(tmp_path / "in")
    found = find_recordings(["in", "in/s/../n/a.wav", tmp_path / "in/s", "in/._b.wav"])
    assert [recording.name for recording in found] == ["in/n/a.wav", "in/s/a.wav", "in/Été 1.WAV"]
    assert [Path(r.path) for r in found] == [tmp_path.resolve() / r.name for r in found]


def test_a_shard_names_its_recordings_as_the_whole_archive_does():
    make("archive/n/a.wav", "archive/s/a.wav")
    shards = [*find_recordings(["archive/n"]), *find_recordings(["archive/s/a.wav"])]
    assert tuple(shards) == find_recordings(["archive"])


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["gone.wav"], "gone.wav: no such file"),
        (["texts"], "texts: holds no audio"),
        (["a.wav", "texts/all.tsv"], "all.tsv: is not audio; labels go after --labels"),
    ],
)
def test_a_path_without_audio_is_an_error(paths, message):
    make("a.wav", "texts/all.tsv")
    with pytest.raises(InputError, match=message):
        find_dataset(paths)


def test_a_table_says_which_recordings_are_annotated():
    rows = f"{HEADER}\nquiet.wav\nC:\\x\\n\\a.flac|1|2|owl\n"
    make("in/n/a.wav", "in/s/a.wav", "in/quiet.wav", texts={"all.tsv": rows})
    dataset = find_dataset(["in"], labels="all.tsv")
    assert labels(dataset) == {"in/n/a.wav": ["owl"], "in/quiet.wav": []}
    assert len(dataset.recordings) == 3


def test_a_header_alone_means_no_events_and_no_table_means_not_annotated():
    make("a.wav", texts={"all.tsv": HEADER})
    assert labels(find_dataset(["a.wav"], labels="all.tsv")) == {"a.wav": []}
    assert labels(find_dataset(["a.wav"])) == {}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b.wav|1|2|owl", r"all.tsv: has labels for 'b.wav', but there is no such recording"),
        ("a.wav|1|2|owl", r"all.tsv: the recording 'a.wav' could be any of"),
    ],
)
def test_labels_must_point_to_one_recording(row, message):
    make("in/n/a.wav", "in/s/a.wav", texts={"all.tsv": f"{HEADER}\n{row}\n"})
    with pytest.raises(InputError, match=message):
        find_dataset(["in"], labels="all.tsv")


@pytest.mark.parametrize("place", ["in", "elsewhere"])
def test_label_files_lie_beside_the_audio_or_in_a_folder(place):
    texts = {
        f"{place}/n/a.txt": "1|2|Owl\n3|4|owl\n5|6|owl\n",
        f"{place}/s/a.Table.1.selections.txt": "Selection|Begin Time (s)|End Time (s)|Species\n"
        "1|1|2|OWL\n",
        f"{place}/quiet.csv": HEADER,
        f"{place}/CONFIG.TXT": "Device ID : 24",
    }
    make("in/n/a.wav", "in/s/a.WAV", "in/quiet.flac", "in/other.wav", texts=texts)
    dataset = find_dataset(["in"], labels=None if place == "in" else place)
    assert labels(dataset) == {
        "in/n/a.wav": ["owl"] * 3,
        "in/quiet.flac": [],
        "in/s/a.WAV": ["owl"],
    }


def test_a_pattern_may_name_the_label_files_too():
    make("a.wav", texts={"a.txt": "1|2|owl\n"})
    dataset = find_dataset(["a.txt", "a.wav"], options=LabelOptions(rename={"owl": "bird"}))
    assert (len(dataset.recordings), labels(dataset)) == (1, {"a.wav": ["bird"]})


def test_one_label_file_belongs_to_one_recording_whatever_its_name():
    make("a.wav", texts={"Label Track.txt": "1|2|owl\n"})
    assert labels(find_dataset(["a.wav"], labels="Label Track.txt")) == {"a.wav": ["owl"]}


def test_folds_are_equal_and_do_not_depend_on_order_or_place():
    names = [f"{number}.wav" for number in range(10)]
    make(*(f"{place}/{n}" for place in "xy" for n in names), "x/unlabelled.wav")
    make(texts={"all.tsv": "\n".join([HEADER, *names])})
    here = folds(find_dataset(["x"], labels="all.tsv", folds=3))
    there = folds(find_dataset([f"y/{name}" for name in reversed(names)], folds=3))
    assert here.pop("x/unlabelled.wav") is None
    assert Counter(here.values()) == {1: 4, 2: 3, 3: 3}
    assert [here[f"x/{name}"] for name in names] == [there[f"y/{name}"] for name in names]
    with pytest.raises(UsageError, match="--folds is 11"):
        find_dataset(["y"], folds=11)


@pytest.mark.parametrize("source", ["meta.txt", "lists", "meta/"])
@pytest.mark.parametrize("extension", ["wav", "npy"])
def test_tut_2017_development(source, extension):
    a, b, quiet = (f"audio/street/{name}.{extension}" for name in ("a", "b", "quiet"))
    car, dog = "audio/street/a.wav|street|1|2|car\n", "audio/street/b.wav|street|1|2|dog\n"
    setup = "evaluation_setup/street_fold"
    texts = {
        f"{setup}1_test.txt": "audio/street/a.wav|street\naudio/street/quiet.wav|street\n",
        f"{setup}2_test.txt": "audio/street/b.wav|street\n",
        f"{setup}1_train.txt": dog,
        "non_verified/meta/street/a.ann": "1|2|wrong\n",
    }
    texts |= {
        "meta.txt": {"meta.txt": car + dog},
        "lists": {f"{setup}1_evaluate.txt": car, f"{setup}2_evaluate.txt": dog},
        "meta/": {"meta/street/a.ann": car, "meta/street/b.ann": "1|2|dog\n"},
    }[source]
    make(*(f"tut/{n}" for n in (a, b, quiet)), texts={f"tut/{n}": t for n, t in texts.items()})
    dataset = find_dataset(["tut"], arrays=extension == "npy")
    assert labels(dataset) == {a: ["car"], b: ["dog"], quiet: []}
    assert folds(dataset) == {a: 1, b: 2, quiet: 1}
    assert find_labels("tut").events.classes == ("car", "dog")


def test_tut_2017_evaluation_has_no_folds_and_its_list_is_no_reference():
    a = "audio/street/a.wav"
    make(a, texts={"evaluation_setup/street_test.txt": f"{a}|street\n"})
    assert labels(find_dataset(["."])) == {}
    make(texts={"meta.txt": f"{a}|street|1|2|car|mixture|a\n"})
    dataset = find_dataset(["."])
    assert (labels(dataset), folds(dataset)) == ({a: ["car"]}, {a: None})


@pytest.mark.parametrize(
    ("path", "folder", "array"),
    [("tau", "mic_dev", "tetrahedral"), ("tau/foa_dev", "foa_dev", "foa")],
)
def test_tau_2019_development(path, folder, array):
    stems = [f"split{split}_ir0_ov1_1" for split in (1, 2, 3, 4)]
    audio = [f"tau/{kind}_dev/{stem}.wav" for kind in ("mic", "foa") for stem in stems]
    make(*audio, texts={f"tau/metadata_dev/{stem}.csv": TAU for stem in stems})
    dataset = find_dataset([path, path])
    assert folds(dataset) == {f"{folder}/{stem}.wav": int(stem[5]) for stem in stems}
    assert (dataset.array, dataset.validation_folds) == (array, {1: 2, 2: 3, 3: 4, 4: 1})
    assert [(e.azimuth, e.elevation) for _, e in dataset.events] == [(150, -20)] * 4


@pytest.mark.parametrize("folder", ["mic_eval", "proj/asignal/DCASE2019/dataset/mic_eval"])
def test_tau_2019_evaluation(folder):
    make(f"tau/{folder}/split0_1.wav", texts={"tau/metadata_eval/split0_1.csv": TAU})
    for path in ("tau", f"tau/{folder}"):
        dataset = find_dataset([path])
        assert labels(dataset) == {f"{folder}/split0_1.wav": ["phone"]}
        assert (dataset.recordings[0].fold, dataset.validation_folds) == (None, {})


def test_the_plain_layout_and_two_data_sets_with_the_same_names():
    rows = f"{HEADER}|fold\na.wav|1|2|owl|1\nsub/a.wav||||2\n"
    for root in "xy":
        texts = {f"{root}/labels.tsv": rows, f"{root}/dataset.toml": 'array = "foa"'}
        make(f"{root}/a.wav", f"{root}/sub/a.wav", texts=texts)
    dataset = find_dataset(["x"])
    assert (folds(dataset), dataset.array) == ({"a.wav": 1, "sub/a.wav": 2}, "foa")
    assert labels(dataset) == {"a.wav": ["owl"], "sub/a.wav": []}
    both = labels(find_dataset(["x", "y"]))
    assert both == {"x/a.wav": ["owl"], "x/sub/a.wav": [], "y/a.wav": ["owl"], "y/sub/a.wav": []}


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"labels.tsv": f"{HEADER}|fold\na.wav|1|2|x|1\na.wav|3|4|x|2\n"}, r":3: .* in fold 1 too"),
        ({"labels.tsv": f"{HEADER}|fold\na.wav|1|2|x|train\n"}, r":2: the fold is 'train'"),
        ({"labels.tsv": HEADER, "dataset.toml": 'array = "fao"'}, r"did you mean 'foa'"),
        ({"labels.tsv": HEADER, "dataset.toml": "array = foa"}, r"is not TOML"),
    ],
)
def test_faults_in_the_plain_layout(texts, message):
    make("a.wav", texts=texts)
    with pytest.raises(InputError, match=message):
        find_dataset(["."])


@pytest.mark.parametrize(
    "given", ["all.tsv", "data/north/own.tsv", "data/north/X.txt", "data/north"]
)
def test_labels_of_one_folder_never_go_to_a_namesake_in_another(given):
    texts = {"data/north/X.flac": "north", "data/south/X.flac": "south"}
    texts |= {
        "all.tsv": {"all.tsv": f"{HEADER}\ndata/north/X.flac|1|2|owl\n"},
        "data/north/own.tsv": {given: f"{HEADER}\nX.flac|1|2|owl\n"},
    }.get(given, {"data/north/X.txt": "1|2|owl\n"})
    make(texts=texts)
    with pytest.raises(InputError, match=r"another recording than 'data/south/X\.flac'"):
        find_dataset(["data/south"], labels=given)
    Path("data/north/X.flac").unlink()  # As if the folder had been moved.
    assert labels(find_dataset(["data/south"], labels=given)) == {"data/south/X.flac": ["owl"]}
