"""How closely the default locator follows sources that move at 60 to 90 degrees a second.

python -m tests.benchmarks.moving
"""

from tests.benchmarks.harness import SEDTOOL, WORK, corpus, measure, print_table
from tests.benchmarks.models import evaluated, stage, with_interval

SCENES = ["--array", "foa", "--moving", 1, "--speed", 60, 90, "--rate", 24000, "--density", 24]
DIRECTIONS = {"frame by frame": [], "one for each event": ["--smoothing", "median"]}


def rows():
    scenes = WORK / "moving"
    measure([*SEDTOOL, "synth", corpus("office_clips"), *SCENES, "-o", scenes])
    features, _ = stage("extract", "moving-features", scenes)
    model, _ = stage("train", "moving-model", features, "--fold", 4)
    probabilities, _ = stage("predict", "moving-probabilities", features, model)
    for title, options in DIRECTIONS.items():
        seld = evaluated(probabilities, "--metric", "seld", *options)["seld"]
        yield title, with_interval(seld, "doa_error", 1), with_interval(seld, "seld_score")


if __name__ == "__main__":
    print_table(["Directions", "DOA error, degrees", "SELD score"], rows())
