"""`find`: from a few examples to the most similar sounds of an archive."""

from collections.abc import Iterator
from pathlib import Path

from sedtool.core.errors import PartialResult, UsageError
from sedtool.core.events import EventTable
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_paths, as_strings
from sedtool.execution.resumable import ResumableRun
from sedtool.io.annotations.writing import save_events
from sedtool.io.audio.decoding import probe
from sedtool.io.datasets import find_recordings
from sedtool.io.store.workspace import DEFAULT_FOLDER
from sedtool.io.writer.atomic import folder_in_use
from sedtool.retrieval.archive import embed_archive, search_rate
from sedtool.retrieval.embedding import Embedder
from sedtool.retrieval.examples import example_files, examples_to_learn, read_examples
from sedtool.retrieval.searching import ExampleSearch
from sedtool.retrieval.templates import make_templates


def find(
    paths: Paths,
    *,
    examples: Paths,
    audio: str | Path | None = None,
    encoder: str | Path | None = None,
    top: int = 100,
    embeddings: str | Path | None = None,
    output: str | Path | None = None,
    format: str | None = None,
    force: bool = False,
    keep_going: bool = False,
    allow_truncated: bool = False,
    jobs: int | None = None,
    label_options: LabelOptions = DEFAULTS,
) -> EventTable:
    """Return the `top` sounds of each class that are most like its examples, best first.

    `examples` are label files, whose recordings may be in the folder `audio`, or clips in a folder
    for each class. The archive's embeddings are kept in the folder `embeddings` for the next
    search. The table is also written to `output`, where "-" is stdout. If `keep_going` skips
    recordings, `PartialResult` is raised afterwards, and has the table as its `events`.
    """
    if top < 1:
        raise UsageError(f"--top is {top}; give 1 or more")
    recordings, sources = find_recordings(as_strings(paths)), as_paths(examples)
    given = read_examples(sources, audio, recordings, label_options)
    learned = examples_to_learn(given)
    rates = [probe(e.path, allow_truncated=True).rate for e in learned if e.status == "present"]
    embedder = Embedder.load(search_rate(recordings, rates), encoder)
    run, found = ResumableRun(keep_going, jobs), []

    def search() -> Iterator[EventTable]:  # Runs only once the output has been checked.
        templates = make_templates(learned, embedder, jobs=jobs)
        folder = Path(embeddings or DEFAULT_FOLDER / "embeddings")
        with folder_in_use(folder):
            archive = embed_archive(
                recordings, embedder, folder, run, allow_truncated=allow_truncated
            )
            found.append(ExampleSearch(archive, embedder, given, templates, jobs).best(top))
        yield from found

    if output is None:
        next(search())
    else:
        audio_files = [*(example.path for example in given), *(r.path for r in recordings)]
        inputs = [*example_files(sources, label_options), *embedder.files, *map(Path, audio_files)]
        target = None if output == "-" else output
        save_events(search(), target, format=format, kind="finds", inputs=inputs, force=force)
    if run.failures:
        raise PartialResult(None, list(run.failures.values()), events=found[0])
    return found[0]
