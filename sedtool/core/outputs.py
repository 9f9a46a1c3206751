"""Moved."""

from sedtool.core.system_output import *  # noqa: F403
