import pytest

from sedtool import Event, EventTable, InputError
from sedtool.io.annotations.classes import spelled_like


@pytest.fixture
def classes(read):
    def classes(labels, **options):
        rows = "".join(f"0,1,{label}\n" for label in labels)
        return [label for *_, label in read("start,end,label\n" + rows, **options)["labels"]]

    return classes


@pytest.mark.parametrize("other", ["Dog Bark", "dog  bark", "dogbark", "dog bark."])
def test_spellings_of_one_label_merge_and_say_so(classes, caplog, other):
    assert classes([other, "dog bark", "dog bark"]) == ["dog bark"] * 3
    assert f"{other!r} is read as 'dog bark'" in caplog.text
    assert classes([other, "dog bark"], exact=True) == [other, "dog bark"]


def test_invisible_differences_never_count(classes):
    labels = [" caf\u00e9 noir ", "cafe\u0301\N{NO-BREAK SPACE}noir"]
    assert classes(labels, exact=True) == ["caf\u00e9 noir"] * 2


def test_single_letters_may_be_different_syllables(classes):
    with pytest.raises(InputError, match=r"--rename A=a, or keep both with --exact-labels"):
        classes(["a", "A"])
    assert classes(["a", "A"], rename={"A": "a"}) == ["a", "a"]


def test_classes_are_renamed_and_merged_and_then_selected(classes):
    labels = ["Tawny Owl", "barn owl", "rain", "frog"]
    rename = {"tawny owl": "owl", "barn owl": "owl"}
    assert classes(labels, rename=rename, only=["owl", "frog"]) == ["owl", "owl", "frog"]
    assert classes(labels, rename=rename, ignore=["owl"]) == ["rain", "frog"]


def test_a_recording_stays_annotated_when_its_classes_are_left_out(read):
    assert read("file,start,end,label\na.wav,0,1,rain\n", ignore=["rain"]) == {"a.wav": []}


def test_a_misspelt_class_is_pointed_out(classes, caplog):
    classes(["frog"], ignore=["frgo"])
    assert "has no label 'frgo'; did you mean 'frog'?" in caplog.text


def test_one_table_takes_the_spelling_of_another():
    table = EventTable.of({"a": [Event(0, 1, "DOG"), Event(0, 1, "cat")]})
    assert [e.label for _, e in spelled_like(table, ["dog"], where="x")] == ["dog", "cat"]
