"""Where the benchmarks keep their corpora and other files."""

import os
import tempfile
from pathlib import Path

from tests.support import ROOT

WORK = Path(os.environ.get("BENCH_DIR", ROOT / "build" / "bench"))


def folder_of(lay_out):
    """The folder of the corpus that the function `lay_out` makes, and is named after.

    It is the one in $BENCH_CORPORA, or else it is made on first use.
    """
    name = lay_out.__name__
    given, folder = Path(os.environ.get("BENCH_CORPORA", WORK), name), WORK / name
    if given.exists():
        return given
    if not folder.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=WORK) as scratch:
            draft = Path(scratch, name)
            draft.mkdir()
            lay_out(draft)
            draft.rename(folder)
    return folder
