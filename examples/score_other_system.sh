#!/usr/bin/env bash
# Score another system's events and look at its mistakes. This needs no model.
set -euo pipefail

cat > reference.csv <<END
filename,onset,offset,event_label
street.wav,0.5,3.0,car
street.wav,4.0,5.0,dog
park.wav,1.0,2.0,dog
park.wav,6.0,9.0,children
END

# Its columns and file names need not be spelt like the reference's.
cat > theirs.csv <<END
File;Start;End;Class;Confidence
street.flac;0,6;3,0;car;0,9
street.flac;4,0;5,0;dog;0,8
park.flac;1,0;2,0;dog;0,7
park.flac;6,0;9,0;car;0,6
END

sedtool evaluate theirs.csv --reference reference.csv --metric segment --metric event
sedtool evaluate theirs.csv --reference reference.csv -o scores.json

# With --audio FOLDER the page also has spectrograms and sound.
sedtool report theirs.csv --reference reference.csv -o report.html
