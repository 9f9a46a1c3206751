"""One sitting of a reviewer: the candidates on offer, and what a verdict on one writes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import xxhash

from sedtool.core.errors import UsageError, choose
from sedtool.core.events import EventTable
from sedtool.core.labels import STATUSES
from sedtool.io.annotations.output_rows import printable
from sedtool.io.annotations.verdicts import Verdict
from sedtool.reviewing.ordering import ORDERS, score_strata
from sedtool.reviewing.store import VerdictFile

LONGEST_LABEL = 200


@dataclass(frozen=True, kw_only=True)
class ReviewCandidate:
    """A detection on offer. `number` is its row among the session's events."""

    number: int
    recording: str
    onset: float
    offset: float
    label: str
    score: float | None
    low_hz: float | None
    high_hz: float | None

    @property
    def id(self) -> str:
        """The same in every session that has this detection."""
        times = f"{self.onset:.6f} {self.offset:.6f} {self.score or 0:.6f}"
        return _digest("c", f"{self.recording}\t{self.label}\t{times}".encode(errors="replace"))


class ReviewSession:
    """Up to `count` of each class's `events` that have no verdict in `file` yet.

    `order` is "best", "uncertain" or "random". `source` names the events' file in the verdicts.
    """

    def __init__(
        self,
        events: EventTable,
        file: VerdictFile,
        *,
        order: str = "best",
        count: int = 50,
        seed: int = 0,
        source: str = "",
    ) -> None:
        ordering = choose(ORDERS, order, "order")
        if count < 1:
            raise UsageError(f"--count is {count}; give 1 or more")
        if order == "uncertain" and len(events) and events.score is None:
            raise UsageError("the events have no scores to rank by; give --order best or random")
        self.events, self.file, self.order, self._source = events, file, order, source
        self.queues: dict[str, list[ReviewCandidate]] = {}  # by class; none is empty
        self.candidates: dict[int, ReviewCandidate] = {}  # by number
        self._numbers: dict[str, int] = {}  # by id
        self._draws: dict[int, dict] = {}  # by number, the columns that say how it was sampled
        # By number, the detections drawn just before it that had been judged in another sitting.
        self._passed: dict[int, list[ReviewCandidate]] = {}
        names = ("onset", "offset", "score", "low_hz", "high_hz")
        self._columns = {name: printable(events, name) for name in names}

        scores = np.zeros(len(events)) if events.score is None else events.score
        by_class = np.argsort(events.label, kind="stable")
        edges = events.label[by_class].searchsorted(np.arange(1, len(events.classes)))
        with file.batch():
            earlier = _EarlierVerdicts(file.verdicts())
            for rows in filter(len, np.split(by_class, edges)):
                ranks = ordering(scores[rows], np.random.default_rng([seed, len(rows)]))
                self._enqueue(rows[ranks], scores[rows[ranks]], earlier, count)

    def pending(self) -> Iterator[ReviewCandidate]:
        """The candidates that have no verdict now, class by class."""
        judged = self.verdicts()
        return (each for number, each in self.candidates.items() if number not in judged)

    def verdicts(self) -> dict[int, Verdict]:
        """The verdict of each candidate that has one. A corrected class shows as its new row."""
        rows = self.file.verdicts()
        return {self._numbers[v.candidate]: v for v in rows if v.candidate in self._numbers}

    def judge(
        self,
        number: int,
        status: str,
        *,
        label: str | None = None,
        onset: float | None = None,
        offset: float | None = None,
    ) -> None:
        """Save "present", "absent" or "unsure" for a candidate, in place of any earlier verdict.

        `onset` and `offset` correct its edges, unless it is absent. Present with another `label`
        saves two rows: the detected class is absent, and the other one is present.
        """
        choose(STATUSES, status, "status")
        candidate = self._offered(number)
        row = Verdict(
            filename=candidate.recording,
            event_label=candidate.label,
            status="absent",
            source=self._source,
            candidate=candidate.id,
            **{name: column[number] for name, column in self._columns.items()},
            **self._draws.get(number, {"sampling": self.order}),
        )
        corrected = replace(row, status=status)
        if status != "absent":
            corrected = _with_edges(corrected, onset, offset)
        rows = [corrected]
        if status == "present" and label is not None and label != candidate.label:
            unsampled: dict = {"sample": "", "stratum": None, "stratum_size": None}
            label = _checked_label(label)
            rows = [row, replace(corrected, event_label=label, sampling="relabelled", **unsampled)]
        with self.file.batch():
            self._add_to_sample(self._passed.get(number, []))
            self.file.put({candidate.id: rows})

    def withdraw(self, number: int) -> None:
        """Take a candidate's verdict out of the file."""
        self.file.put({self._offered(number).id: []})

    def _offered(self, number: int) -> ReviewCandidate:
        if number not in self.candidates:
            raise UsageError(f"detection {number} is not a candidate of this review")
        return self.candidates[number]

    def _enqueue(
        self, rows: np.ndarray, scores: np.ndarray, earlier: "_EarlierVerdicts", count: int
    ) -> None:
        """Offer the first `count` of one class's ordered `rows` that have no verdict."""
        events, label = self.events, self.events.classes[self.events.label[rows[0]]]
        strata = score_strata(scores)
        sizes = np.bincount(strata).tolist()
        sample = _digest("s", np.sort([scores, events.onset[rows]]).round(4).tobytes())
        queue: list[ReviewCandidate] = []
        passed: list[ReviewCandidate] = []
        for number, stratum in zip(rows.tolist(), strata.tolist(), strict=True):
            if len(queue) == count:
                break
            candidate = ReviewCandidate(
                number=number,
                recording=events.recordings[events.recording[number]],
                label=label,
                **{name: column[number] for name, column in self._columns.items()},
            )
            if self.order == "random":
                draw = {"sample": sample, "stratum": stratum, "stratum_size": sizes[stratum]}
                self._draws[number] = {"sampling": "random", **draw}
            if (id := candidate.id) in earlier.ids:
                passed.append(candidate)
            elif id not in self._numbers and not earlier.cover(candidate):
                queue.append(candidate)
                self.candidates[number], self._numbers[id] = candidate, number
                self._passed[number], passed = passed, []
        if queue:
            self.queues[label] = queue
            self._passed[queue[-1].number] += passed
        else:
            self._add_to_sample(passed)

    def _add_to_sample(self, drawn: list[ReviewCandidate]) -> None:
        """Count earlier verdicts into the random sample that has now drawn their candidates.

        Without them, a sample that follows a review of the best would lack just those.
        """
        draws = {each.id: self._draws[each.number] for each in drawn if each.number in self._draws}
        if not draws:
            return
        changes: dict[str, list[Verdict]] = {}
        for verdict in self.file.verdicts():
            if draw := draws.get(verdict.candidate):
                marked = verdict if verdict.sampling == "relabelled" else replace(verdict, **draw)
                changes.setdefault(verdict.candidate, []).append(marked)
        self.file.put(changes)


class _EarlierVerdicts:
    """Tells which detections need no verdict, though another model may have set their edges."""

    def __init__(self, verdicts: list[Verdict]) -> None:
        self.ids = {verdict.candidate for verdict in verdicts}
        self._nearby: dict[tuple[str, str], list[Verdict]] = {}
        for verdict in verdicts:
            self._nearby.setdefault((verdict.filename, verdict.event_label), []).append(verdict)

    def cover(self, candidate: ReviewCandidate) -> bool:
        """Whether a verdict on its class spans half of it, or it spans half of a "present"."""
        for verdict in self._nearby.get((candidate.recording, candidate.label), ()):
            overlap = min(verdict.offset, candidate.offset) - max(verdict.onset, candidate.onset)
            length = candidate.offset - candidate.onset
            if verdict.status == "present":
                length = min(length, verdict.offset - verdict.onset)
            if overlap >= length / 2:
                return True
        return False


def _with_edges(verdict: Verdict, onset: float | None, offset: float | None) -> Verdict:
    onset = verdict.onset if onset is None else float(onset)
    offset = verdict.offset if offset is None else float(offset)
    if (onset, offset) != (verdict.onset, verdict.offset) and not 0 <= onset < offset < math.inf:
        raise UsageError(
            f"the edges are {onset:g} and {offset:g} s; give an onset before the offset"
        )
    return replace(verdict, onset=onset, offset=offset)


def _checked_label(label: str) -> str:
    if not label.strip() or len(label) > LONGEST_LABEL or any(letter < " " for letter in label):
        raise UsageError(f"a class needs a name of 1 to {LONGEST_LABEL} characters on one line")
    return label


def _digest(letter: str, content: bytes) -> str:
    """A short id. It starts with a letter so that a spreadsheet does not take it for a number."""
    return letter + xxhash.xxh3_64_hexdigest(content)[:12]
