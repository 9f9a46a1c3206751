"""Moved."""

from sedtool.io.scoring.inputs import *  # noqa: F403
