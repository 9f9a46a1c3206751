"""What the papers' tables and figures share: Markdown, and a note on how the run differs.

Each script takes the Markdown file to write, and then its inputs.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

import sedtool
from sedtool.io.store.features import FeaturesFile
from sedtool.io.store.model import read_model
from sedtool.io.store.probabilities import ProbabilitiesFile
from sedtool.io.writer.atomic import replacing
from sedtool.recipes.loading import load_recipe

# The targets set these keys to follow the papers, so they do not count as changes to a recipe.
IDENTITY = ("window", "extra_overlap", "validate", "median")
RESAMPLES = 1000  # of whole recordings, for an interval
PROTOCOLS = {
    "training": "The epoch was chosen on validation recordings, never on the test fold.",
    "test": "**The epoch was chosen on the test fold**, which flatters the scores.",
    "none": "Nothing was validated; the last epoch was kept.",
}


@dataclass(frozen=True)
class Paper:
    authors: str
    corpus: str
    recordings: int
    typical_class: str
    runs: int

    def data(self, name, recordings, classes):
        if recordings == self.recordings and self.typical_class in classes:
            return f"Data: {self.corpus}."
        return (
            f"Data: `{name}`, {recordings} recordings. **This is not the paper's data** "
            f"({self.corpus}), so the figures do not compare."
        )


OF_2017 = Paper("Adavanne and Virtanen (2017)", "TUT Sound Events 2017", 24, "people walking", 5)
OF_2019 = Paper("Chytas and Potamianos (2019)", "TAU Spatial Sound Events 2019", 400, "knock", 1)


def run(page):
    """Write the paragraphs that `page(output, inputs)` gives."""
    output, *inputs = map(Path, sys.argv[1:])
    try:
        text = "\n\n".join(page(output, inputs))
        with replacing(output) as draft:
            draft.write_text(text + "\n", encoding="utf-8")
    except sedtool.SedtoolError as error:
        sys.exit(f"{output}: {error}")


def table(header, rows):
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    cells = ([str(cell).replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join("| " + " | ".join(line) + " |" for line in cells)


def shown(result, *keys, scale=1, digits=2, unit=""):
    """Return a score of `sedtool.evaluate`, with its spread if there are several runs."""
    parts = []
    for value in result, result.get("std"):
        for key in keys:
            value = value and value[key]
        if value is not None:
            parts.append(f"{value * scale:.{digits}f}")
    return " ± ".join(parts) + unit if parts else "-"


def with_interval(value, interval, spelling):
    """Return "value (low to high)". A single recording gives no interval."""
    if value is None:
        return "-"
    ends = " to ".join(format(end, spelling) for end in interval if end is not None)
    return format(value, spelling) + (f" ({ends})" if ends else "")


def class_seconds(events):
    return np.bincount(events.label, events.offset - events.onset, len(events.classes))


def figure(output, drawing, text):
    """Save a drawing beside the Markdown file, and give the line that shows it."""
    with replacing(output.with_suffix(".png")) as draft:
        drawing.savefig(draft, dpi=100)
    return f"![{text}]({output.with_suffix('.png').name})"


def chose_on_test(*paths):
    """Return whether a test fold chose an epoch. Scoring it then takes `allow_seen`."""
    return any(ProbabilitiesFile(path).info.validated_on_test for path in paths)


def sources(path):
    """Return the provenance of each `predict` that a probabilities file stems from."""
    made = ProbabilitiesFile(path).info.provenance
    return (
        [each for source in made["inputs"] for each in sources(source)]
        if "inputs" in made
        else [made]
    )


def members(paths):
    """Return the (features' name, description) of each network behind some probabilities files."""
    files = dict.fromkeys(
        file for path in paths for made in sources(path) for file in made["models"]
    )
    models = map(read_model, files)
    return [(model.features.name, member.info) for model in models for member in model.members]


def _name(network, feature):
    """Return what the papers call a network. Table 2 names its CRNNs after their features."""
    return {"mlp": "baseline", "crnn": feature.replace("array", "mbe")}.get(network, network)


def conditions(paper, paths, changes=()):
    """Return a paragraph on the data, the protocol, and all that differs from the paper."""
    features, trained = FeaturesFile(sources(paths[0])[0]["features"][0]), members(paths)
    dataset = features.dataset
    folds, runs = ({getattr(info, name) for _, info in trained} for name in ("fold", "run"))
    changes = list(changes)
    if len(runs) < paper.runs:
        changes.append(f"{len(runs)} of {paper.runs} runs")
    if left := {recording.fold for recording in dataset.recordings} - folds - {None}:
        changes.append(f"fold {', '.join(map(str, sorted(folds)))} of {len(folds | left)}")

    if features.settings.name == "array":
        changes.append(f"stored features with a hop of {float(features.settings.hop):.4f} s")

    changed = defaultdict(dict)
    for feature, info in trained:
        network = info.recipe["network"]
        (paper_recipe,) = load_recipe(network, feature=feature).members
        usual = msgspec.json.decode(msgspec.json.encode(paper_recipe))
        for key, value in info.recipe.items():
            if value != usual[key] and key not in IDENTITY:
                setting = f"{key}={msgspec.json.encode(value).decode()}".replace('"', "")
                changed[setting][_name(network, feature)] = None
    shared = defaultdict(list)
    for setting, names in changed.items():
        shared[", ".join(names)].append(setting)
    changes += [f"`{' '.join(settings)}` ({names})" for names, settings in shared.items()]

    lines = [
        paper.data(features.provenance["title"], len(dataset.recordings), dataset.events.classes)
    ]
    if len(protocols := {info.recipe["validate"] for _, info in trained}) == 1:
        lines.append(PROTOCOLS[protocols.pop()])
    if changes:
        lines.append(f"**Unlike the paper:** {'; '.join(changes)}.")
    return " ".join(lines)


def by_network(paths):
    """Return the files of each network of 2019, one for a fold. They are named NETWORK.*.h5."""
    networks = defaultdict(list)
    for path in paths:
        networks[path.name.split(".")[0]].append(path)
    return dict(networks)


def conditions_2019(paths):
    networks = by_network(paths)
    shorts = len(sources(networks["short"][0]))
    step = sources(networks["doa"][0])[0].get("direction_step")
    changes = [f"{shorts} of 12 short networks"] if shorts < 12 else []
    changes += [f"directions every {step:g} s"] if step else []
    return conditions(OF_2019, paths, changes)


def scores_2019(paths, **options):
    options |= {"metrics": "dcase2019", "allow_seen": chose_on_test(*paths)}
    return sedtool.evaluate(paths, **options)["dcase2019"]
