"""Label Studio's exports of audio regions: JSON, JSON-MIN, CSV and TSV."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.io.annotations.document import Document
from sedtool.io.names import has_extension

_JSON_KEYS = re.compile(r'"(result|labels)"\s*:\s*\[|"lead_time"\s*:|"annotations"\s*:\s*\[\s*\]')
_CSV_HEADER = re.compile(r"(?i)annotation.id.*lead.time|lead.time.*annotation.id")
_CSV_REGIONS = re.compile(r'\[\{\s*""?start""?:')
# An uploaded file gets eight random digits in front of its name.
_UPLOAD = re.compile(r".*/upload/(\d+/)?([0-9a-f]{8}-)?")


def recognise(document: Document) -> bool:
    start = document.text[:20_000]
    if start.lstrip().startswith(("[", "{")):
        is_jams = re.search(r'"(file_metadata|namespace)"', start)
        return bool(_JSON_KEYS.search(start)) and not is_jams
    return bool(_CSV_HEADER.search(document.head[0]) or _CSV_REGIONS.search(start))


def read(document: Document) -> EventTable:
    try:
        by_recording = defaultdict(list)
        for data, annotator, regions in _annotations(document):
            if not document.options.tiers or annotator in document.options.tiers:
                by_recording[_recording(data)].append((annotator, regions))
        rows = [
            (name, float(region["start"]), float(region["end"]), str(label))
            for name, annotations in by_recording.items()
            for region in _labelled(_only_one(document, name, annotations))
            for label in region.get("labels") or region.get("choices") or [""]
        ]
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError, csv.Error) as error:
        fact = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{document}: is not Label Studio's export of audio regions ({fact}); "
            "export the project again as JSON"
        ) from None
    if not by_recording:
        raise InputError(f"{document}: holds no submitted annotation; check the export and --tier")
    names, onset, offset, labels = zip(*rows, strict=True) if rows else [()] * 4
    if not rows:
        document.mention("no annotation has a region with a start and an end")
    return document.events(
        onset,
        offset,
        labels,
        place=lambda row: f"{document}, {names[row]}",
        names=names,
        listed=by_recording,
    )


def _annotations(document: Document) -> Iterator[tuple[dict[str, Any], str, list[dict[str, Any]]]]:
    """The task's data, the annotator and the results of each annotation that was submitted."""
    for task in _tasks(document):
        if "result" in task:  # Cloud storage gets a file for each annotation.
            task = {"data": task["task"]["data"], "annotations": [task]}
        if not isinstance(task.get("data"), dict):  # JSON-MIN and CSV have a flat row for each.
            lists = [value for value in task.values() if isinstance(value, list)]
            results = [each for values in lists for each in values if isinstance(each, dict)]
            if results or task.get("annotation_id"):
                yield task, str(task.get("annotator", "")), results
            continue
        done = task.get("annotations") or task.get("completions") or []
        done = [annotation for annotation in done if not annotation.get("was_cancelled")]
        for annotation in [each for each in done if each.get("ground_truth")] or done:
            annotator = annotation.get("completed_by", "")
            annotator = annotator["id"] if isinstance(annotator, dict) else annotator
            yield task["data"], str(annotator), [r.get("value", {}) for r in annotation["result"]]


def _tasks(document: Document) -> list[dict[str, Any]]:
    if document.text.lstrip().startswith(("[", "{")):
        tasks = json.loads(document.text)
        return tasks if isinstance(tasks, list) else [tasks]
    top = next((n for n, line in enumerate(document.head) if _CSV_HEADER.search(line)), 0)
    text = io.StringIO(document.text.split("\n", top)[-1])
    names, *rows = csv.reader(
        text, delimiter=max("\t;,", key=document.head[top].count), skipinitialspace=True
    )
    keys = [re.sub(r"\W", "_", name.strip().lower()) for name in names]
    cells = [dict(zip(keys, map(str.strip, row), strict=False)) for row in rows]
    nested = {key for row in cells for key, cell in row.items() if cell.startswith("[{")}
    return [
        {key: _nested(cell) if key in nested else cell for key, cell in row.items() if cell}
        for row in cells
        if any(has_extension(cell.partition("?")[0]) or "?d=" in cell for cell in row.values())
        or any(row.get(key) for key in nested)
    ]


def _nested(cell: str) -> Any:
    try:
        return json.loads(cell)
    except json.JSONDecodeError:
        raise ValueError(f"{cell[:30]!r} is no list of regions") from None


def _recording(data: dict[str, Any]) -> str:
    """The path of a task's audio, from the address at which Label Studio serves it."""
    for value in [data.get("audio"), *data.values()]:
        if isinstance(value, str):
            address = urlsplit(value.strip().replace("#", "%23"))
            path = parse_qs(address.query).get("d", [unquote(address.path)])[0]
            if has_extension(path):
                return _UPLOAD.sub("", path)
    raise ValueError("a task names no audio file")


def _only_one(
    document: Document, name: str, annotations: list[tuple[str, list[dict[str, Any]]]]
) -> list[dict[str, Any]]:
    """The results of a recording's annotation. Those of several people are never joined."""
    if any(results != annotations[0][1] for _, results in annotations):
        annotators = ", ".join(annotator or "?" for annotator, _ in annotations)
        raise InputError(
            f"{document}: {name} has annotations by the annotators {annotators}; "
            "choose one with --tier NUMBER, or delete the others"
        )
    return annotations[0][1]


def _labelled(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The regions. A comment or a choice about a region repeats its times, and is no event."""
    regions = [result for result in results if "start" in result]
    covered = {(r["start"], r["end"]) for r in regions if "labels" in r}
    others: dict[tuple, dict[str, Any]] = {}
    for region in regions:
        if (times := (region["start"], region["end"])) not in covered:
            others.setdefault(times, {}).update(region)
    return [region for region in regions if "labels" in region] + list(others.values())
