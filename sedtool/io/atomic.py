"""Moved."""

from sedtool.io.writer.atomic import *  # noqa: F403
