"""One list of classes for the reference and every output, whatever each of them calls them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import Event, EventTable, FrameTable
from sedtool.core.labels import LabelOptions
from sedtool.evaluation.outputs import Output
from sedtool.evaluation.reference import Reference
from sedtool.io.annotations.classes import settle_classes, spelled_like
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.frame_files import CLASSES_2019
from sedtool.io.names import some

log = logging.getLogger(__name__)

CLASSES_SINCE_2022 = 13


def class_list(classes: str | Path | Sequence[str] | None) -> tuple[str, ...]:
    """From names, from names joined by commas, or from a file with one name a line."""
    if isinstance(classes, Path) or (isinstance(classes, str) and _is_file(classes)):
        classes = Document(str(classes)).text.split("\n")
    names = classes.split(",") if isinstance(classes, str) else classes or ()
    names = [name.strip() for name in names if name.strip()]
    if len(set(names)) < len(names):
        raise UsageError(f"--classes repeats {max(names, key=names.count)!r}; list each class once")
    return tuple(names)


def _is_file(text: str) -> bool:
    return "," not in text and Path(text).exists()


def shared_classes(
    reference: Reference, outputs: Sequence[Output], listed: tuple[str, ...], options: LabelOptions
) -> tuple[EventTable | FrameTable, list[dict[str, str]]]:
    """The reference over the classes to score, and for each output its classes' names there."""
    truth = reference.table
    if isinstance(truth, FrameTable):
        count = max(
            CLASSES_SINCE_2022, len(truth.classes), *(len(o.classes) for o in outputs if o.numbered)
        )
        numbering = listed or tuple(map(str, range(count)))
        _check_numbers(reference.where, truth.classes, numbering)
        own = class_names(numbering, options, (), reference.where)
        truth = replace(truth, classes=tuple(own.get(name, "") for name in numbering))
        known = tuple(dict.fromkeys(own.values()))
    else:
        numbering = listed or _numbering(truth.classes)
        known = truth.classes

    labels = []
    for output in outputs:
        names = output.classes
        if output.numbered:
            _check_numbers(output.where, names, numbering)
            names = numbering[: len(names)]
        # Label files were renamed and selected as they were read.
        rules = options if output.numbered or output.scores else LabelOptions(exact=options.exact)
        own = class_names(names, rules, listed or known, output.where)
        labels.append(
            {old: own[n] for old, n in zip(output.classes, names, strict=True) if n in own}
        )

    found = tuple(dict.fromkeys(name for own in labels for name in own.values()))
    if listed and not isinstance(truth, FrameTable):
        for where, names in ((reference.where, known), (outputs[0].where, found)):
            if unlisted := [name for name in names if name not in listed]:
                raise InputError(
                    f"{where}: has the class {some(unlisted)}, which --classes does not list; "
                    "add it there, or leave it out with --ignore"
                )
        known = listed
    elif (extra := [name for name in found if name not in known]) and not outputs[0].numbered:
        log.info("the reference has no %s; detections of that count as false", some(extra))
    return truth.reindex(classes=tuple(dict.fromkeys(known + found))), labels


def _numbering(classes: Sequence[str]) -> tuple[str, ...]:
    """What class numbers stand for beside a reference that names its classes, if that is known."""
    if set(classes) <= set(CLASSES_2019):
        return CLASSES_2019
    if all(name.isdecimal() and len(name) < 5 for name in classes):
        return tuple(map(str, range(max(CLASSES_SINCE_2022, *(int(n) + 1 for n in classes)))))
    return ()


def _check_numbers(where: str, numbers: Sequence[str], numbering: Sequence[str]) -> None:
    if len(numbers) > len(numbering):
        raise InputError(
            f"{where}: has the class number {numbers[-1]}, which has no name; "
            "list the classes from number 0 on with --classes"
        )


def class_names(
    names: Sequence[str], options: LabelOptions, like: Sequence[str], where: str
) -> dict[str, str]:
    """What the label options and the spellings of `like` make of each name that they keep."""
    probe = EventTable.of({name: [Event(0, 0, name)] for name in names})
    probe = settle_classes(probe, replace(options, exact=True), where=where)
    if not options.exact:
        probe = spelled_like(probe, like, where=where)
    return {name: event.label for name, event in probe}
