"""An ONNX model as a function from its input to any one of its tensors."""

from collections.abc import Callable, Iterator
from hashlib import sha256
from pathlib import PurePath

import numpy as np
import onnx
from onnx.external_data_helper import ExternalDataInfo, uses_external_data

from sedtool.core.errors import suggest
from sedtool.encoders.files import EncoderFile
from sedtool.encoders.runtime import session_options, start_session


class OnnxModel:
    def __init__(self, file: EncoderFile) -> None:
        content = file.read()
        self._model = onnx.load_model_from_string(content)
        if not self._model.graph.node:
            raise ValueError("it holds no graph")
        checksum = sha256(content)
        for weights in self._read_external_weights(file):
            checksum.update(weights)
        self.checksum = checksum.hexdigest()

    def function(self, input: str | None, output: str) -> Callable[[np.ndarray], np.ndarray]:
        """Return the part of the graph between two tensors. Threads may share it."""
        model = onnx.ModelProto()
        model.CopyFrom(self._model)
        graph = model.graph
        constants = {tensor.name for tensor in graph.initializer}
        declared = next(value for value in graph.input if value.name not in constants)
        input, rank = input or declared.name, len(declared.type.tensor_type.shape.dim)
        names = [declared.name, *(name for node in graph.node for name in node.output)]
        if missing := {input, output} - set(names):
            outputs = [value.name for value in graph.output]
            raise ValueError(f"it has no tensor {min(missing)!r}; {suggest(min(missing), outputs)}")

        # The declared shapes go, so that a convolutional model takes any length.
        for part in "input", "output", "value_info":
            graph.ClearField(part)
        graph.input.append(onnx.helper.make_tensor_value_info(input, onnx.TensorProto.FLOAT, None))
        graph.output.add().name = output
        _keep_nodes_between(graph, input, output)
        session = start_session(model.SerializeToString(), session_options())
        return lambda values: session.run(None, {input: np.array(values, ndmin=rank or 2)})[0]

    def _read_external_weights(self, file: EncoderFile) -> Iterator[bytes]:
        """Move the weights that lie in other files into the graph, and yield those files."""
        tensors = filter(uses_external_data, self._model.graph.initializer)
        files: dict[str, bytes] = {}
        for tensor in tensors:
            where = ExternalDataInfo(tensor)
            if PurePath(where.location).name != where.location or ":" in where.location:
                raise ValueError(f"its weights are outside its folder, in {where.location}")
            if where.location not in files:
                files[where.location] = file.beside(where.location).read()
                yield files[where.location]
            first = where.offset or 0
            tensor.raw_data = files[where.location][first : where.length and first + where.length]
            tensor.ClearField("external_data")
            tensor.ClearField("data_location")


def _keep_nodes_between(graph: onnx.GraphProto, input: str, output: str) -> None:
    """Delete the nodes that `output` does not need, and those that lead up to `input`."""
    needed = {output}
    for position in reversed(range(len(graph.node))):
        node = graph.node[position]
        if input in node.output or needed.isdisjoint(node.output):
            del graph.node[position]
        else:
            needed.update(_tensors_read(node))


def _tensors_read(node: onnx.NodeProto) -> Iterator[str]:
    yield from node.input
    for attribute in node.attribute:  # The body of an If or a Loop reads tensors from outside it.
        for inner in attribute.g.node:
            yield from _tensors_read(inner)
