"""Finding recordings with their labels and folds. `finding.LAYOUTS` lists the layouts."""

from sedtool.io.datasets.finding import find_dataset, find_labels, find_recordings

__all__ = ["find_dataset", "find_labels", "find_recordings"]
