"""Helpers that several test modules use."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the data in ../shared")


def run(*arguments, stdin="", cwd=None, status=0):
    """Run the command as a user would, and check its exit status."""
    command = [sys.executable, "-m", "sedtool", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done
