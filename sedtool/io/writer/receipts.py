"""Remember what sedtool wrote, since a table or a figure does not show who made or edited it.

Each output path has one small file in the user's state folder, with hashes of the content.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from xxhash import xxh3_64, xxh3_128_hexdigest

from sedtool.core.errors import SedtoolError
from sedtool.io.writer.atomic import replacing

# Receipts are spread over 256 folders, and each folder keeps its newest ones.
RECEIPTS_PER_FOLDER = 64


def content_hash(path: Path) -> str:
    content = xxh3_64()
    with path.open("rb") as file:
        while block := file.read(2**18):
            content.update(block)
    return content.hexdigest()


class Receipt:
    """The files that were written as `kind` to an output, by their names relative to it."""

    def __init__(self, output: Path, kind: str) -> None:
        key = xxh3_128_hexdigest(kind.encode() + b"\0" + os.fsencode(output.resolve()))
        self._path = user_state_path("sedtool") / "receipts" / key[:2] / key[2:]
        self._hashes: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            self._hashes = json.loads(self._path.read_bytes())

    def covers(self, name: str, path: Path) -> bool:
        """Return whether the file at `path` is still what was written as `name`."""
        return name in self._hashes and content_hash(path) in self._hashes[name]

    def add(self, drafts: Mapping[str, Path]) -> None:
        """Record drafts before they are renamed. The version that each replaces stays valid too,
        in case the process is killed in between.
        """
        for name, draft in drafts.items():
            self._hashes[name] = [*self._hashes.get(name, [])[-1:], content_hash(draft)]
        with suppress(OSError, SedtoolError):  # Without a receipt, a rerun asks for --force.
            with replacing(self._path) as draft:
                draft.write_text(json.dumps(self._hashes))
            by_age = sorted(self._path.parent.glob("[!.]*"), key=os.path.getmtime)
            for old in by_age[:-RECEIPTS_PER_FOLDER]:
                old.unlink()
