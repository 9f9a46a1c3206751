"""One list of classes for the reference and every output, whatever each of them calls them."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from sedtool.core.errors import InputError
from sedtool.core.events import Event, EventTable, FrameTable
from sedtool.core.label_options import LabelOptions
from sedtool.core.system_output import Reference, SystemOutput
from sedtool.core.wording import first_few
from sedtool.io.annotations.classes import spelled_like, with_class_options
from sedtool.io.annotations.frame_files import CLASSES_2019

log = logging.getLogger(__name__)

CLASSES_SINCE_2022 = 13


def shared_classes(
    reference: Reference,
    outputs: Sequence[SystemOutput],
    listed: tuple[str, ...],
    options: LabelOptions,
) -> tuple[EventTable | FrameTable, list[dict[str, str]]]:
    """The reference over the classes to score, and for each output its classes' names there.

    `listed` is the user's list of all classes, which also gives class numbers their names.
    """
    table = reference.table
    if isinstance(table, FrameTable):
        counts = [len(output.classes) for output in outputs if output.has_numbered_classes]
        count = max(CLASSES_SINCE_2022, len(table.classes), *counts)
        numbering = listed or tuple(map(str, range(count)))
        _check_numbers(reference.source, table.classes, numbering)
        renamed = renamed_classes(numbering, options, (), reference.source)
        table = replace(table, classes=tuple(renamed.get(name, "") for name in numbering))
        known = tuple(dict.fromkeys(renamed.values()))
    else:
        numbering, known = listed or _numbering(table.classes), table.classes

    class_names = []
    for output in outputs:
        names = output.classes
        if output.has_numbered_classes:
            _check_numbers(output.source, names, numbering)
            names = numbering[: len(names)]
        renamed = renamed_classes(
            names, unapplied_options(options, output), listed or known, output.source
        )
        pairs = zip(output.classes, names, strict=True)
        class_names.append({old: renamed[name] for old, name in pairs if name in renamed})

    found = tuple(dict.fromkeys(name for names in class_names for name in names.values()))
    extra = [name for name in found if name not in known]
    if listed and not isinstance(table, FrameTable):
        for source, names in ((reference.source, known), (outputs[0].source, found)):
            if unlisted := [name for name in names if name not in listed]:
                raise InputError(
                    f"{source}: has the class {first_few(unlisted)}, which --classes does not "
                    "list; add it there, or leave it out with --ignore"
                )
        known = listed
    elif extra and not outputs[0].has_numbered_classes:
        log.info("the reference has no %s; detections of that count as false", first_few(extra))
    return table.reindex(classes=tuple(dict.fromkeys(known + found))), class_names


def unapplied_options(options: LabelOptions, output: SystemOutput) -> LabelOptions:
    """The class options that an output still needs. Event tables got them as they were read."""
    is_events = output.tables and not output.has_numbered_classes
    return LabelOptions(exact=options.exact) if is_events else options


def _numbering(classes: Sequence[str]) -> tuple[str, ...]:
    """What class numbers stand for beside a reference that names its classes, if that is known."""
    if set(classes) <= set(CLASSES_2019):
        return CLASSES_2019
    if all(name.isdecimal() and len(name) < 5 for name in classes):
        return tuple(map(str, range(max(CLASSES_SINCE_2022, *(int(n) + 1 for n in classes)))))
    return ()


def _check_numbers(source: str, numbers: Sequence[str], numbering: Sequence[str]) -> None:
    if len(numbers) > len(numbering):
        raise InputError(
            f"{source}: has the class number {numbers[-1]}, which has no name; "
            "list the classes from number 0 on with --classes"
        )


def renamed_classes(
    names: Sequence[str], options: LabelOptions, like: Sequence[str], source: str
) -> dict[str, str]:
    """The new name of each class that the options keep, spelt as in `like` where that has it."""
    # One event for each class, in a recording of the class's old name, shows what becomes of it.
    table = EventTable.of({name: [Event(0, 0, name)] for name in names})
    table = with_class_options(table, replace(options, exact=True), where=source)
    if not options.exact:
        table = spelled_like(table, like, where=source)
    return {name: event.label for name, event in table}
