"""Output that is either complete or absent."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sedtool.core.errors import SedtoolError, UsageError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path beside `target` to write to. It takes the target's place only if all goes well."""
    if target.is_dir():
        raise UsageError(f"{target}: is a folder; give -o the name of a file")
    if target.exists() and not target.is_file():
        yield target  # A device or a named pipe must be written to, never replaced.
        return
    draft = target.resolve().with_name(f".{os.urandom(6).hex()}.draft{target.suffix}")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(target.resolve())
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft), str(draft.parent)):
            raise
        fact = os.strerror(error.errno).lower()
        raise SedtoolError(f"{target}: cannot be written ({fact}); nothing was changed") from error
    finally:
        if draft.exists():
            draft.unlink()


def protect_inputs(output: Path | None, inputs: Iterable[str | Path]) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    if output is not None and output.exists():
        for path in inputs:
            if Path(path).exists() and output.samefile(path):
                raise UsageError(f"{output}: is also an input; give -o another name")
