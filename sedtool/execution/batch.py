"""Superseded by `sedtool.execution.resumable`."""

from sedtool.execution.resumable import ResumableRun

Batch = ResumableRun
