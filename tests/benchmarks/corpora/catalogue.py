"""For each corpus, the function that lays it out in an empty folder."""

from tests.benchmarks.corpora import clips, recordings, scenes

CORPORA = {
    "nips4b": recordings.nips4b,
    "sprsound": recordings.sprsound,
    "ssvd": recordings.ssvd,
    "amvoc": recordings.amvoc,
    "finch": recordings.finch,
    "tut2017": recordings.tut2017,
    "esc10": clips.esc10,
    "office_clips": clips.office_clips,
    "yard": scenes.yard,
    "office": scenes.office,
}
