#!/usr/bin/env bash
# From your own labelled recordings to a model, its score, and detections in a new recording.
# Run it in an empty folder. Any arguments go to `train`.
set -euo pipefail

# Stand-ins for your files: recordings, an Audacity label file for each, and one without labels.
python "$(dirname "$0")/make_corpus.py" mono corpus
cp -r corpus/audio recordings
sedtool convert corpus/labels.tsv --format audacity -o labels
mv recordings/scene32.wav new.wav
rm labels/scene32.txt

# The model learns from every recording. The score and the report come from a second network,
# on the fifth of the recordings that it was not trained on.
sedtool extract recordings --labels labels |
    sedtool train -o model.h5 "$@" |
    sedtool predict -o held-out.h5 |
    sedtool evaluate
sedtool report held-out.h5 --excerpts 6 -o report.html

sedtool predict new.wav --model model.h5 | sedtool detect -o events.tsv
cat events.tsv
