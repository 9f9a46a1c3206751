#!/usr/bin/env bash
# From folders of clips, in which nobody has marked a time, to events with onsets and offsets.
# Run it in an empty folder. Any arguments go to `train`.
set -euo pipefail

# Stand-ins for your files: clips/bird/*.wav and so on, clips/noise/*.wav, and a new recording.
python "$(dirname "$0")/make_corpus.py" mono corpus
mv corpus/audio/scene32.wav new.wav
python "$(dirname "$0")/make_tagged_clips.py" corpus clips

# The score is for tags: is each class found in the held-out clips that hold it, and only there?
sedtool extract clips --tags-from-folders |
    sedtool train -o model.h5 "$@" |
    sedtool predict |
    sedtool evaluate

sedtool predict new.wav --model model.h5 | sedtool detect -o events.tsv
cat events.tsv
