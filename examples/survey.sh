#!/usr/bin/env bash
# From five examples of a sound to a checked table of where and when it occurs.
# Run it in a folder with archive/SITE/20260412_053000.WAV and so on, and with the examples in
# examples.tsv. make_survey.py lays such a folder out. Any arguments go to `train`.
set -euo pipefail

# Each review opens a page and waits for Finish. With REVIEW set, that command stands in for you.
review() { "${REVIEW:-sedtool}" review "$@" -o verdicts.tsv; }

# The model needs to hear what is not wanted too, and the weakest finds supply that.
sedtool find archive --examples examples.tsv --top 200 -o finds.tsv
review finds.tsv --order best --count 50
review finds.tsv --order uncertain --count 25

# Nothing is assumed about the time outside the examples and the verdicts.
sedtool extract archive --labels examples.tsv --labels verdicts.tsv --checked events |
    sedtool train --fold none -o model.h5 "$@"
sedtool predict archive --model model.h5 -o archive.h5

# If no threshold reaches the precision, tune says so. Train again then, on all verdicts so far.
review archive.h5 --order random --count 100
sedtool tune model.h5 archive.h5 --verdicts verdicts.tsv --precision "${PRECISION:-0.9}" -o tuned.h5

sedtool predict archive --model tuned.h5 -o tuned-archive.h5
sedtool summarize tuned-archive.h5 --verdicts verdicts.tsv --history -o history.csv
sedtool summarize tuned-archive.h5 --verdicts verdicts.tsv --by site --by night --plot activity.png
