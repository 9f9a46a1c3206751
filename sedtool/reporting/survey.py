"""Read the events of a survey, from probabilities or tables, with what is known of its audio."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.frames import to_events
from sedtool.core.label_options import LabelOptions
from sedtool.core.paths import Source, as_paths
from sedtool.core.system_output import Prediction
from sedtool.core.wording import first_few
from sedtool.detection.batches import detect_all
from sedtool.detection.options import DetectionOptions
from sedtool.detection.overrides import with_options
from sedtool.detection.verdicts import corrected
from sedtool.io.annotations.classes import with_class_options
from sedtool.io.annotations.plausibility import check_plausible
from sedtool.io.datasets.audio_lookup import AudioLookup, find_durations, match_audio
from sedtool.io.datasets.finding import find_labels
from sedtool.io.signature import is_hdf5
from sedtool.io.store.predictions import read_one_run


@dataclass(frozen=True)
class Survey:
    """Events, and the predictions that they were detected in, unless they come from a table."""

    source: str
    events: EventTable
    predictions: Sequence[Prediction] = ()

    @property
    def hop(self) -> Fraction | None:
        return self.predictions[0].activity.grid.hop if self.predictions else None

    @property
    def files(self) -> dict[str, str]:
        """Where each recording lay when it was predicted."""
        return {each.recording.name: each.recording.path for each in self.predictions}

    def audio_of_events(self, lookup: AudioLookup) -> dict[str, str]:
        """The recordings' audio files. Every recording that has events must have one."""
        needed, stored = self.events.used_recordings(), self.files
        hints = {name: [stored.get(name, name), name] for name in self.events.recordings}
        files = lookup.find(hints) if needed else {}
        if missing := [name for name in needed if name not in files]:
            raise InputError(
                f"no audio is found for {first_few(missing)}; give --audio their folder"
            )
        return files

    def durations_and_files(
        self, audio: Sequence[Source], table: Source | None, options: LabelOptions
    ) -> tuple[dict[str, float], dict[str, str]]:
        """Each recording's seconds and audio file, as far as they are known."""
        names = self.events.recordings
        if self.predictions:
            seconds = {each.recording.name: each.activity.duration for each in self.predictions}
            return seconds, match_audio(names, audio) if audio else self.files
        seconds, files = find_durations(names, audio, table, options)
        check_plausible(self.events, seconds, where=self.source)
        return seconds, files


def read_survey(
    paths: Sequence[str],
    *,
    options: LabelOptions,
    detection: DetectionOptions,
    run: int | None,
    verdicts: Source | None,
    confirmed: bool,
) -> Survey:
    """The events as `verdicts` correct them, with classes then renamed and picked by `options`."""
    if any(map(is_hdf5, as_paths(paths))):
        output = read_one_run(as_paths(paths), run=run, guide=detection.get("long"))
        predictions = list(with_options(output, detection).predictions.values())
        events = corrected(detect_all(predictions).events, verdicts, confirmed)
        events = with_class_options(events, replace(options, exact=True), where=paths[0])
        return Survey(paths[0], events, predictions)
    if run is not None or any(value is not None for value in detection.values()):
        raise UsageError(f"{paths[0]}: holds events; detection options need probabilities")

    # Verdicts name the classes as they were detected, so the class options must come after them.
    reading = replace(options.with_classes_unchanged() if verdicts else options, keep_extra=True)
    events = to_events(find_labels(paths, options=reading, estimate=True).events)
    if verdicts and "laeq" in events.extra:
        raise UsageError(
            f"{paths[0]}: has levels, which verdicts would outdate; give --verdicts to `levels`"
        )
    events = corrected(events, verdicts, confirmed)
    events = with_class_options(events, options, where=paths[0]) if verdicts else events
    return Survey(paths[0], events)
