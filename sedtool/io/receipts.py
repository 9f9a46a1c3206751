"""Moved."""

from sedtool.io.writer.receipts import *  # noqa: F403
