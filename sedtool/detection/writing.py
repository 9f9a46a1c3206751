"""Write what is detected in predictions, in any of the formats of `detect`."""

from collections.abc import Sequence
from pathlib import Path

from sedtool.core.errors import UsageError, choose
from sedtool.core.events import EventTable
from sedtool.core.system_output import Prediction
from sedtool.detection.batches import detect_in_batches
from sedtool.detection.choices import EventChoices
from sedtool.detection.filters import filtered
from sedtool.io.annotations.extra_columns import check_holds_extra
from sedtool.io.annotations.frame_files import write_frame_files
from sedtool.io.annotations.score_tables import write_score_tables
from sedtool.io.annotations.terminal import goes_to_terminal, show_events
from sedtool.io.annotations.writing import WRITERS, format_of, save_events
from sedtool.io.writer.outputs import OutputFolder

FRAME_FORMATS = ("dcase2019", "dcase2022")


def write_detections(
    predictions: Sequence[Prediction],
    output: str | Path | None,
    choices: EventChoices,
    *,
    format: str | None,
    inputs: Sequence[Path],
    force: bool,
) -> None:
    """Write events, frame files, or (for the format "scores") the filtered probabilities."""
    choose(dict.fromkeys([*WRITERS, *FRAME_FORMATS, "scores"]), format or "tsv", "format")
    if choices.changes_anything and format in (*FRAME_FORMATS, "scores"):
        raise UsageError(f"{format} holds all that the model gives; to pick or add, write a table")
    if choices.site or choices.clock:
        check_holds_extra(format_of(output, format))
    found = detect_in_batches(predictions)
    events = choices.apply(each.events for each in found)
    if format == "scores":
        if output is None:
            raise UsageError("scores is a table for each recording; give -o a folder")
        folder = OutputFolder(output, "detections", inputs=inputs, force=force)
        names = [each.recording.name for each in predictions]
        write_score_tables(names, (filtered(p.activity, p.settings) for p in predictions), folder)
    elif format in FRAME_FORMATS:
        frames = (each.frames for each in found)
        write_frame_files(frames, output, layout=format, inputs=inputs, force=force)
    elif goes_to_terminal(output, format):
        show_events(EventTable.concatenate(list(events)), predictions[0].activity.grid.hop)
    else:
        if format_of(output, format) == "raven":  # Raven opens the audio by the name in the table.
            paths = {p.recording.name: p.recording.path for p in predictions}
            paths = {name: path if Path(path).is_file() else name for name, path in paths.items()}
            events = (table.with_recording_names(paths) for table in events)
        save_events(events, output, format=format, kind="detections", inputs=inputs, force=force)
