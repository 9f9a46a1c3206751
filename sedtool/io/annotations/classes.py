"""From labels as they were typed to classes: spellings unified, then renamed and selected."""

import logging
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from sedtool.core.errors import InputError, suggest
from sedtool.core.events import EventTable
from sedtool.core.label_options import LabelOptions
from sedtool.core.labels import EVERY_CLASS, Labels
from sedtool.core.wording import first_few
from sedtool.io.annotations.document import UNLABELLED, Document
from sedtool.io.annotations.sheet import split
from sedtool.io.names import fold_case

log = logging.getLogger(__name__)


def apply_class_options(labels: Labels, options: LabelOptions) -> Labels:
    """The labels with their classes renamed, selected and spelt alike, in alphabetical order."""
    key = str if options.exact else _spelling
    rename = _class_map(options) | dict(options.rename)
    alike = {key(old): new for old, new in rename.items()}
    _mention_unknown(options.rename, labels, options)
    changes = {name: rename.get(name, alike.get(key(name), name)) for name in _counts(labels)}
    labels = labels.map_tables(partial(_renamed, changes=changes))

    _mention_unknown([*options.only, *options.ignore], labels, options)
    only, ignored = set(map(key, options.only)), set(map(key, options.ignore))
    if only or ignored:
        kept = (only or set(map(key, _counts(labels)))) - ignored | {EVERY_CLASS}
        labels = labels.map_tables(
            lambda table: table.reindex(classes=[c for c in table.classes if key(c) in kept])
        )
    if not options.exact:
        labels = labels.map_tables(partial(_renamed, changes=_commonest_spellings(labels)))
    if UNLABELLED in labels.events.classes:
        log.warning(
            "%s: events without a label form the class %r; --rename or --ignore it if you wish",
            labels.source,
            UNLABELLED,
        )
    return labels


def with_class_options(table: EventTable, options: LabelOptions, *, where: str) -> EventTable:
    """`apply_class_options` for a bare table of events."""
    return apply_class_options(Labels(where, table), options).events


def spelled_like(table: EventTable, classes: Iterable[str], *, where: str) -> EventTable:
    """Respell labels that differ from one of `classes` only in case or spacing, and say so."""
    known = set(classes)
    spellings = {_spelling(name): name for name in sorted(known - set(table.classes))}
    changes = {
        label: spellings[_spelling(label)]
        for label in table.classes
        if label not in known and _spelling(label) in spellings
    }
    for old, new in changes.items():
        log.warning("%s: %r is read as %r", where, old, new)
    return _renamed(table, changes) if changes else table


def _class_map(options: LabelOptions) -> dict[str, str]:
    """The new name of each old one. A header does no harm: it renames an absent label."""
    if options.class_map is None:
        return {}
    document = Document(str(options.class_map), options=options)
    delimiter = next((mark for mark in "\t;" if mark in document.head[0]), ",")
    sheet = split(document.text, delimiter, source=str(document))
    rows = [[cell for cell in sheet.row(row) if cell] for row in range(len(sheet))]
    for row, cells in enumerate(rows):
        if len(cells) not in (0, 2):
            raise sheet.error(row, f"the row has {len(cells)} cells; give an old and a new name")
    return {cells[0]: cells[1] for cells in rows if cells}


def _spelling(label: str) -> str:
    return "".join(fold_case(_plain(label)).split()) or label


def _plain(label: str) -> str:
    """The label without full-width letters, or a full stop that autocorrection has added."""
    return unicodedata.normalize("NFKC", label).removesuffix(".")


def _counts(labels: Labels) -> Counter[str]:
    """The number of rows of each class, in all tables."""
    counts: Counter[str] = Counter()
    for table in labels.tables().values():
        rows = np.bincount(table.label, minlength=len(table.classes)).tolist()
        counts.update(dict(zip(table.classes, rows, strict=True)))
    del counts[EVERY_CLASS]
    return counts


def _commonest_spellings(labels: Labels) -> dict[str, str]:
    """For each label that differs from a commoner one only in case or spacing, that one."""
    where = labels.source
    ranks = [
        (-count, label != _plain(label), sum(map(str.isupper, label)), label)
        for label, count in _counts(labels).items()
    ]
    groups = defaultdict(list)
    for *_, label in sorted(ranks):
        groups[_spelling(label)].append(label)
    changes = {}
    for spelling, (commonest, *others) in groups.items():
        if others and len(spelling) == 1:  # In birdsong, a and A are often different syllables.
            raise InputError(
                f"{where}: the labels {commonest!r} and {others[0]!r} differ only in case; merge "
                f"them with --rename {others[0]}={commonest}, or keep both with --exact-labels"
            )
        if others:
            fact = f"{first_few(others)} is read as {commonest!r}"
            log.warning("%s: %s; --exact-labels keeps them apart", where, fact)
            changes.update(dict.fromkeys(others, commonest))
    return changes


def _renamed(table: EventTable, changes: Mapping[str, str]) -> EventTable:
    names = [changes.get(label, label) for label in table.classes]
    codes = {name: code for code, name in enumerate(sorted(set(names)))}
    label = np.array([codes[name] for name in names], dtype=np.intp)[table.label]
    return replace(table, classes=tuple(codes), label=label)


def _mention_unknown(names: Iterable[str], labels: Labels, options: LabelOptions) -> None:
    """Warn of names that are no class. One set of options serves many tables, so it is no error."""
    key = str if options.exact else _spelling
    classes = list(_counts(labels))
    present = set(map(key, classes))
    for name in names:
        if present and key(name) not in present:
            log.warning("%s: has no label %r; %s", labels.source, name, suggest(name, classes))
