"""Superseded by `sedtool.io.store.kinds` and `sedtool.io.store.container.provenance`."""

from sedtool.io.store.container import provenance
from sedtool.io.store.kinds import OTHER, by_kind

__all__ = ["OTHER", "by_kind", "provenance"]
