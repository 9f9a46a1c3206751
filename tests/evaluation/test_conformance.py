"""Every stored result of the established scorers, through the stage and through the command."""

import json
import math
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

import sedtool
from sedtool.cli.main import build_app
from tests.support import SHARED

OWN_CASES = Path(__file__).with_name("conformance")
# These hold other people's data, and so are not in the repository.
THIRD_PARTY = [
    *("dcase2019_real_output", "desed_2019_baseline", "desed_2021_baseline", "desed_2023_scores"),
    *("office", "starss_dcase2022", "starss_dcase2024", "tut_street"),
]
NOT_IMPLEMENTED = {"seld2020", "seld2021", "seld2025"}
OUR_NAMES = {
    **dict.fromkeys(("Ntp", "TP"), "hits"),
    **dict.fromkeys(("Nfp", "FP"), "false_alarms"),
    **dict.fromkeys(("Nfn", "FN", "DE_FN"), "misses"),
    **dict.fromkeys(("S", "Nsubs"), "substitutions"),
    "D": "deletions",
    "I": "insertions",
    "Nref": "references",
    "Nsys": "estimates",
    "Ntn": "true_negatives",
    "FP_spatial": "far",
    "DE_TP": "located",
    "estimated_directions": "directions",
    "frames_with_equal_count": "equal_frames",
}


def stored_results():
    outside = [SHARED / "conformance" / name for name in THIRD_PARTY]
    for folder in (*sorted(OWN_CASES.iterdir()), *outside):
        if not folder.is_dir():
            skip = pytest.mark.skip(reason=f"needs ../shared/conformance/{folder.name}")
            yield pytest.param(None, None, id=folder.name, marks=skip)
            continue
        case = json.loads((folder / "expected.json").read_text()) | {"folder": folder}
        for result in case["results"]:
            if result["family"] not in NOT_IMPLEMENTED:
                yield pytest.param(case, result, id=f"{case['case']}-{result['id']}")


def request_for(case, result):
    """The input to score, the metric and its options."""
    family, given = result["family"], result["parameters"]
    durations = {"durations": case["folder"] / "durations.tsv"}
    overlap = {name.removesuffix("_threshold"): value for name, value in given.items()}
    if family == "segment":
        timed = durations if given["evaluated_length"] == "durations" else {}
        return "estimate", "segment", {"segment": given["time_resolution"], **timed}
    if family == "event":
        options = {
            "collar": given["t_collar"],
            "offset_rate": given["percentage_of_length"],
            "onset_only": not given["evaluate_offset"],
            "matching": given["event_matching_type"],
            "empty_precision": 0 if given["empty_system_output_handling"] else None,
        }
        return "estimate", "event", options
    if family.startswith("psds"):
        source = "scores" if family == "psds_scores" else "operating_points"
        if result["id"] in ("psds1", "psds2"):
            return source, result["id"], durations
        return source, "psds", overlap | durations
    if family == "intersection":
        return "estimate", "intersection", overlap
    if family == "intersection_scores":
        return "scores", "intersection", overlap | {"empty_precision": 1}
    if family == "event_scores" and given["threshold"] == "best_per_class":
        return "scores", "best-f", {"offset_rate": given["offset_collar_rate"]}
    if family == "event_scores":
        return "scores", "event", {"offset_rate": given["offset_collar_rate"], "empty_precision": 1}
    if family == "segment_scores" and "max_fpr" in given:
        return "scores", "auc", {"max_fpr": given["max_fpr"], **durations}
    if family == "segment_scores":
        return "scores", "segment", {"empty_precision": 1, **durations}
    if family == "seld2024":
        return "estimate", "dcase2024", {"ignore_distance": not given["evaluate_distance"]}
    metric = {"seld2019": "dcase2019", "seld2022": "dcase2022", "seld2019_sed_only": "segment"}
    return "estimate", metric[family], {}


def expectations(result):
    """The tool's figures with our departures applied, from its own figures for each class."""
    tied = result.get("tie_dependent", ())
    expected = {name: value for name, value in result["metrics"].items() if name not in tied}
    if result["family"] not in ("segment", "event", "intersection"):
        return expected
    classes = sorted({name.split(".")[1] for name in expected if name.startswith("class.")})
    counted = result["family"] != "intersection"
    annotated = [c for c in classes if not counted or expected[f"class.{c}.Nref"]]
    for label in annotated:  # Never detected is F = 0, and stays in the mean.
        expected[f"class.{label}.f_measure"] = expected[f"class.{label}.f_measure"] or 0.0
    expected["macro.f_measure"] = mean(expected[f"class.{c}.f_measure"] for c in annotated)
    if not counted:
        return expected
    if expected["count.Nref"] and not expected["micro.recall"]:
        expected["micro.f_measure"] = 0.0
    if annotated != classes:  # No references means no error rate, and no part in the mean.
        expected |= {f"class.{c}.error_rate": None for c in classes if c not in annotated}
        counts = [[expected[f"class.{c}.{n}"] for n in ("Nref", "Nsys", "Ntp")] for c in annotated]
        deletions = mean((true - hits) / true for true, _, hits in counts)
        insertions = mean((found - hits) / true for true, found, hits in counts)
        expected["macro.deletion_rate"], expected["macro.insertion_rate"] = deletions, insertions
        expected["macro.error_rate"] = deletions + insertions
    if result["family"] == "event":  # What sed_eval stores under these names leaves swaps out.
        for theirs, ours in ("count.Nfp", "count.I"), ("count.Nfn", "count.D"):
            if theirs in expected:
                expected[ours] = expected.pop(theirs)
    return expected


def mean(values):
    values = list(values)
    return math.fsum(values) / len(values)


def look_up(scores, name, average):
    scope, label, figure = re.fullmatch(r"(?:(\w+)\.)?(?:(.*)\.)?(\w+)", name).groups()
    scope = {"class": "classes", "count": "counts", None: average}.get(scope, scope)
    own = scores.get(scope, scores)
    own = own if label is None else own[label]
    figure = OUR_NAMES.get(figure, figure)
    return own["hits"] + own["far"] if figure == "located" else own[figure]


def by_function(path, metric, options):
    return sedtool.evaluate(path, metrics=metric, **options)[metric]


def by_command(path, metric, options):
    arguments = ["evaluate", str(path), "--metric", metric, "--json"]
    for name, value in options.items():
        if value is not None and value is not False:
            arguments += ["--" + name.replace("_", "-"), *([] if value is True else [str(value)])]
    done = CliRunner().invoke(build_app("evaluate"), arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)[metric]


@pytest.mark.parametrize("score", [by_function, by_command])
@pytest.mark.parametrize(("case", "result"), list(stored_results()))
def test_matches_the_established_scorer(case, result, score, tmp_path):
    folder, given = case["folder"], result["parameters"]
    source, metric, options = request_for(case, result)
    estimate, reference = folder / case["inputs"][source], folder / case["inputs"]["reference"]
    if "only_file" in given:
        estimate, reference = estimate / given["only_file"], reference / given["only_file"]
    if result["family"] == "seld2019_sed_only":
        reference, options["durations"] = inclusive_frames(reference, tmp_path)
    options |= {"reference": reference, "classes": ",".join(map(str, case["classes"]))}

    scores = score(estimate, metric, options)

    expected = expectations(result)
    found = {name: look_up(scores, name, given.get("average")) for name in expected}
    assert found == pytest.approx(expected, abs=result["abs_tolerance"])


def inclusive_frames(reference, folder):
    """These results take the 2019 scorer's frames: one more for each event, and 60 s in all."""
    lines, durations = ["filename\tonset\toffset\tevent_label"], ["filename\tduration"]
    events = sedtool.read_events(reference)
    for name, event in events:
        first, stop = math.floor(event.onset * 50), math.ceil(event.offset * 50) + 1
        lines.append(f"{name}\t{first / 50}\t{stop / 50}\t{event.label}")
    durations += [f"{name}\t60" for name in events.recordings]
    paths = folder / "reference.tsv", folder / "durations.tsv"
    for path, rows in zip(paths, (lines, durations), strict=True):
        path.write_text("\n".join(rows))
    return paths
