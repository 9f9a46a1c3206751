#!/usr/bin/env bash
# From five clips of one sound to a ranked list of its likes in an archive, without any training.
# Run it in an empty folder. Any arguments, such as --encoder FILE, go to `find`.
set -euo pipefail

# Stand-ins for your files: an archive, and five clips in a folder that is named after their class.
PYTHONPATH="$(dirname "$0")${PYTHONPATH:+:$PYTHONPATH}" python - <<'END'
from pathlib import Path

import numpy as np
import soundfile
from make_corpus import RATE, make_corpus, siren

make_corpus("mono", "corpus", scenes=12)
Path("siren").mkdir()
for number in range(5):
    soundfile.write(f"siren/{number}.wav", siren(np.random.default_rng(number + 1)) / 4, RATE)
END
mv corpus/audio archive

# The first search embeds the archive. Later ones, with any examples, reuse that.
sedtool find archive --examples siren --top 10 -o finds.tsv "$@"
cat finds.tsv

# Listen to the finds, or say yes and no to them: sedtool review finds.tsv -o verdicts.tsv
sedtool clips finds.tsv -o to-hear
