"""Moved."""

from sedtool.io.writer.outputs import *  # noqa: F403
