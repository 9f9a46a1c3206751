"""Notice labels that stop early in their recordings, as when an annotator ran out of time.

The evidence is each recording's unlabelled end, set against the longest pause before it. If the
labels are complete, even a single bout of calls lies so early with a chance of only
pause / (pause + end). Fisher's method combines these chances over the recordings.
"""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.labels import EVERY_CLASS, Labels, whole_recordings
from sedtool.core.spans import union

log = logging.getLogger(__name__)

# Labels stop early if the unlabelled end is this share of the recording, and this many pauses long.
LONG_END, PAUSES = 0.25, 1.5
MIN_SHARE_OF_RECORDINGS = 2 / 3  # The share of the recordings in which they have to.
# The chance must be below the first value, or below the second if the classes are not rare, and
# there are many events or equally many in each recording.
UNLIKELY, FAIRLY_UNLIKELY, MANY = 1e-4, 0.02, 30
MIN_EVENTS = 3  # in a typical recording. With fewer, it takes many recordings.


def with_evident_checked_time(labels: Labels, durations: Mapping[str, float]) -> Labels:
    """The labels, checked only up to each recording's last event if they evidently stop early.

    Recordings without an entry in `durations`, and those that are partly checked or tagged already,
    stay as they are.
    """
    if (guessed := _evidently_checked(labels, durations)) is None:
        return labels
    log.warning(
        "%s, so training leaves the rest out; if nothing occurs there, give --checked whole",
        _finding(labels.source, guessed, durations),
    )
    stated = [] if labels.checked is None else [labels.checked]
    return replace(labels, checked=EventTable.concatenate([guessed, *stated]), guessed=guessed)


def without_guesses(labels: Labels) -> Labels:
    """The labels as they were before `with_evident_checked_time`."""
    if not labels.guessed or labels.checked is None:
        return labels
    guessed = {name for name, _ in labels.guessed}
    stated = [name for name in labels.partly_checked if name not in guessed]
    checked = labels.checked.reindex(recordings=stated) if stated else None
    return replace(labels, checked=checked, guessed=None)


def warn_if_stopping_early(labels: Labels, durations: Mapping[str, float]) -> None:
    """Say so if a reference evidently stops early. A score never rests on that guess."""
    if guessed := _evidently_checked(labels, durations):
        log.warning(
            "%s, but all of the audio is scored; if nobody checked the rest, give --checked span",
            _finding(labels.source, guessed, durations),
        )


def _finding(source: str, guessed: EventTable, durations: Mapping[str, float]) -> str:
    shares = [row.offset / durations[name] for name, row in guessed]
    count, typical = len(shares), np.median(shares)
    return f"{source}: the labels stop early in {count} recording(s), typically after {typical:.0%}"


def _evidently_checked(labels: Labels, durations: Mapping[str, float]) -> EventTable | None:
    """A stretch up to the last event of each recording that stops early, if they evidently do."""
    stated = {*labels.partly_checked, *labels.weakly_labelled}
    names = [name for name in labels.events.recordings if name in durations and name not in stated]
    marks = EventTable.concatenate(list(labels.by_status().values())).reindex(recordings=names)
    if not len(marks):
        return None
    seconds = np.array([durations[name] for name in names])
    counts = np.bincount(marks.recording, minlength=len(names))
    last, pause = _last_offsets_and_longest_pauses(marks)
    end = np.maximum(seconds - last, 0)

    is_rare = (counts == 0).mean() > 0.5

    def stop_early(which: np.ndarray, *, has_more_evidence: bool) -> bool:
        early = (end > LONG_END * seconds) & (end > PAUSES * pause)
        # Clips are often cut to begin with their one call, and then all pauses are alike.
        alike = np.subtract(*np.quantile(pause[which], [0.75, 0.25])) < np.median(last[which]) / 10
        if np.median(counts[which]) < MIN_EVENTS and (alike or which.sum() < MANY):
            return False
        if early[which].mean() < MIN_SHARE_OF_RECORDINGS:
            return False
        chance = _combined((pause[which] + 0.01) / (pause[which] + 0.01 + end[which]))
        return chance < (UNLIKELY if is_rare or not has_more_evidence else FAIRLY_UNLIKELY)

    # "The first four calls of each file" leaves the files with fewer calls complete.
    marked, capped = counts > 0, counts == counts.max()
    if capped.sum() >= max(3, marked.sum() / 3) and stop_early(capped, has_more_evidence=True):
        cut = capped
    elif stop_early(marked, has_more_evidence=counts.sum() >= MANY):
        cut = np.ones(len(names), bool)
        last[~marked] = np.median(last[marked] / seconds[marked]) * seconds[~marked]
    else:
        return None
    stretches = whole_recordings({names[index]: [EVERY_CLASS] for index in np.flatnonzero(cut)})
    return replace(stretches, offset=last[cut])


def _last_offsets_and_longest_pauses(events: EventTable) -> tuple[np.ndarray, np.ndarray]:
    """For each recording, when its events end, and the longest time without one before that."""
    sound = union(events.recording_spans())
    first = np.diff(sound.group, prepend=-1) > 0
    last, pause = np.zeros((2, len(events.recordings)))
    np.maximum.at(last, events.recording, events.offset)
    np.maximum.at(pause, sound.group, sound.start - np.where(first, 0, np.roll(sound.stop, 1)))
    return last, pause


def _combined(chances: np.ndarray) -> float:
    """The chance that as many uniform random numbers have as small a product as `chances`."""
    surprise = max(-np.log(chances).sum(), 1e-12)
    terms = np.cumsum([0, *np.log(surprise / np.arange(1, len(chances)))])
    return float(np.exp(np.logaddexp.reduce(terms) - surprise))
