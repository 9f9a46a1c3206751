"""From a model to one ONNX file that runs without sedtool."""

from pathlib import Path

from sedtool.core.errors import UsageError
from sedtool.core.paths import Paths
from sedtool.inference.export.model import onnx_model
from sedtool.io.store import features, model
from sedtool.io.store.kinds import by_kind
from sedtool.io.writer.outputs import OutputFile
from sedtool.stages.load import load


def export(
    paths: Paths, *, output: str | Path | None = None, run: int | None = None, force: bool = False
) -> Path:
    """Write an ONNX file that turns samples into probabilities, and return its path.

    Several models become one ensemble. Features files are ignored, since `train` passes them on.
    The default `output` has the first model's name, in the working folder.
    """
    given = by_kind(paths, model.KIND, features.KIND)
    if not (models := given[model.KIND]):
        raise UsageError("no model among the inputs; give a model file")
    inputs = [*models, *given[features.KIND]]
    file = OutputFile(output or f"{models[0].stem}.onnx", "ONNX", inputs=inputs, force=force)
    content = onnx_model(load(models, run=run))
    with file.draft() as draft:
        draft.write_bytes(content)
    return file.path
