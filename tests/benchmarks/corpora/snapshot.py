"""The files of a GitHub repository at one commit, from a local clone or fetched with git."""

import os
import subprocess
import sys
from pathlib import Path, PurePosixPath

from tests.benchmarks.corpora.folders import WORK


class Snapshot:
    """`repository` is OWNER/NAME. A clone at $BENCH_CLONES/NAME, bare or not, saves the fetch."""

    def __init__(self, repository, commit):
        self._clone, self._commit = _clone_with(repository, commit), commit
        names = _git(self._clone, "ls-tree", "-rz", "--name-only", commit).decode()
        self._paths = [PurePosixPath(name) for name in names.split("\0")[:-1]]

    def glob(self, pattern):
        """The paths whose last parts match the pattern, in the order of their names."""
        return [path for path in self._paths if path.match(pattern)]

    def read(self, path):
        return _git(self._clone, "cat-file", "blob", f"{self._commit}:{path}")

    def lines(self, path):
        return self.read(path).decode(errors="replace").splitlines()


def _clone_with(repository, commit):
    """A git folder that holds the commit. The user's own clones are only read."""
    name = repository.split("/")[1]
    if "BENCH_CLONES" in os.environ:
        local = Path(os.environ["BENCH_CLONES"], name)
        if _holds(local, commit):
            return local
    fetched = WORK / "clones" / name
    if not _holds(fetched, commit):
        address = f"https://github.com/{repository}"
        print(f"fetching {address} at {commit}", file=sys.stderr)
        fetched.mkdir(parents=True, exist_ok=True)
        _git(fetched, "init", "--quiet", "--bare")
        _git(fetched, "fetch", "--depth=1", address, f"{commit}:refs/tags/pinned-{commit}")
    return fetched


def _holds(clone, commit):
    command = ["git", "-C", clone, "cat-file", "-e", commit]
    return subprocess.run(command, stderr=subprocess.DEVNULL).returncode == 0


def _git(clone, *arguments):
    return subprocess.check_output(["git", "-C", clone, *arguments])
