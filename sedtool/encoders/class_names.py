"""The names of an encoder's own classes, and the user's choice among them."""

import csv
from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from fnmatch import filter as matching

from sedtool.core.encoder_card import ClassesCard
from sedtool.core.errors import InputError, UsageError
from sedtool.encoders.files import EncoderFile


class ClassNames:
    """`labels` has a distinct name for each output, in the model's order."""

    def __init__(self, card: ClassesCard, folders: Sequence[EncoderFile]) -> None:
        """Read the file that the card names, which lies beside one of `folders`."""
        names = [card.names] if isinstance(card.names, str) else card.names
        files = [folder.beside(name) for folder in folders for name in names]
        self.file = next((file for file in files if file.local()), files[0])
        if not self.file.on_hub and not self.file.local():
            raise InputError(f"{self.file}: no such file; put the list of class names there")
        lines = self.file.read().decode("utf-8-sig", "replace").splitlines()
        if card.column:
            rows = csv.DictReader(lines, restval="")
            if card.column not in (rows.fieldnames or ()):
                raise InputError(f"{self.file}: has no column {card.column!r}; correct the card")
            lines = [row[card.column] for row in rows]
        lines = [line.strip() for line in lines if line.strip()]
        parts = [line.split(card.separator) if card.separator else [line] for line in lines]
        self.labels = _distinct([each[-1] for each in parts], lines)
        self._outputs = defaultdict(list)
        for output, (label, line) in enumerate(zip(self.labels, lines, strict=True)):
            for alias in {label, line, *parts[output]}:
                self._outputs[alias.casefold()].append(output)

    def choose(self, wanted: Sequence[str]) -> list[int]:
        """Return the outputs that these names or patterns such as `*owl` stand for, in any case."""
        outputs: set[int] = set()
        for name in wanted:
            key = name.strip().casefold()
            found = [key] if key in self._outputs else matching(self._outputs, key)
            if not found:
                near = get_close_matches(key, self._outputs, n=1)
                label = near and self.labels[self._outputs[near[0]][0]]
                remedy = f"did you mean {label!r}?" if label else f"see {self.file}"
                raise UsageError(f"the encoder has no class {name!r}; {remedy}")
            outputs.update(output for alias in found for output in self._outputs[alias])
        return sorted(outputs)


def _distinct(names: Sequence[str], lines: Sequence[str]) -> tuple[str, ...]:
    """Return the names, with the whole line and then the line's number where one is repeated."""
    counts, line_counts = Counter(names), Counter(lines)
    return tuple(
        name if counts[name] == 1 else line if line_counts[line] == 1 else f"{line} {number}"
        for number, (name, line) in enumerate(zip(names, lines, strict=True), 1)
    )
