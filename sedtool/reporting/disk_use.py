"""The table that `sedtool clean` prints."""

from collections.abc import Iterable, Iterator, Sequence

from rich.filesize import decimal

from sedtool.io.store.housekeeping import FolderEntry


def disk_use_lines(entries: Sequence[FolderEntry]) -> Iterator[str]:
    """Yield a line for each entry, and then the totals."""
    if entries:
        yield f"{'size':>10}  {'days':>5}  {'kind':<15}  {'state':<10}  path"
    for entry in entries:
        state = "deleted" if entry.deleted else "superseded" if entry.superseded else ""
        size = decimal(entry.bytes)
        yield f"{size:>10}  {entry.days:5.1f}  {entry.kind:<15}  {state:<10}  {entry.path}"
    kept = [entry for entry in entries if not entry.deleted]
    totals = [f"{_total(kept)} in all"]
    if len(kept) < len(entries):
        totals = [f"{_total(e for e in entries if e.deleted)} freed", f"{_total(kept)} left"]
    if superseded := [entry for entry in kept if entry.superseded]:
        totals.append(f"--delete superseded frees {_total(superseded)}")
    yield "; ".join(totals)


def _total(entries: Iterable[FolderEntry]) -> str:
    return decimal(sum(entry.bytes for entry in entries))
