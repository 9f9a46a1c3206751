#!/usr/bin/env bash
# Scan an archive with a model, count events by the hour, and pick detections to check by ear.
# Run it in the folder where own_labels.sh has left model.h5.
set -euo pipefail

# A stand-in for the archive, named as an AudioMoth names its files.
mkdir -p archive/meadow
for hour in 1 2 3 4 5 6; do
    cp "corpus/audio/scene0$hour.wav" "archive/meadow/20260412_0${hour}0000.WAV"
done

# This is the slow step. It resumes if it is interrupted, and all the others read its result.
find archive -iname '*.wav' | sedtool predict --model model.h5 -o archive.h5

sedtool detect archive.h5 --min-duration 0.1 -o archive.tsv
sedtool summarize archive.tsv --audio archive --by hour
sedtool plot archive.h5 --recording 20260412_030000 -o three-o-clock.png

# Correct the Raven tables in review/, then train on it too: sedtool extract review ...
sedtool clips archive.h5 --uncertain 2 -o review
