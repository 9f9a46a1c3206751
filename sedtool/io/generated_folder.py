"""Moved."""

from sedtool.io.writer.generated_folder import *  # noqa: F403
