"""Moved."""

from sedtool.io.downloads.published import *  # noqa: F403
