#!/usr/bin/env bash
# Find what sounds when and from where, in four-channel recordings.
# Run it in an empty folder. Any arguments go to `train`.
set -euo pipefail

# The labels have directions, so `extract` and `train` choose a spatial feature and model.
python "$(dirname "$0")/make_corpus.py" array corpus |
    sedtool extract |
    sedtool train --fold 1 "$@" |
    sedtool predict -o fold1.h5 |
    sedtool evaluate --metric seld

sedtool detect fold1.h5 -o events.tsv
head -n 5 events.tsv
sedtool plot fold1.h5 --recording scene01 -o scene01.png
