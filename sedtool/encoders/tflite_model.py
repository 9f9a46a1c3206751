"""A TFLite model as a function from its input to any one of its tensors, run by LiteRT."""

from collections.abc import Callable
from hashlib import sha256
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any

import numpy as np

from sedtool.core.errors import suggest
from sedtool.core.quiet import without_stderr
from sedtool.encoders.files import EncoderFile, import_extra

_starting = Lock()


class TfliteModel:
    def __init__(self, file: EncoderFile) -> None:
        self._content = file.read()
        if self._content[4:8] != b"TFL3":
            raise ValueError("it does not begin as a TFLite file does")
        self.checksum = sha256(self._content).hexdigest()

    def function(self, input: str | None, output: str) -> Callable[[np.ndarray], np.ndarray]:
        """Return the graph up to the tensor `output`. Threads may share it."""
        if input:
            raise ValueError("a TFLite model is fed at its own input; remove `input`")
        litert = import_extra("ai_edge_litert.interpreter", "a TFLite model")
        content = _with_first_output(self._content, output)
        idle: SimpleQueue[Any] = SimpleQueue()  # An interpreter serves one thread at a time.

        def start() -> Any:
            interpreter = litert.Interpreter(model_content=content, num_threads=1)
            interpreter.allocate_tensors()
            return interpreter

        with _starting, without_stderr():  # The first interpreter announces itself.
            idle.put(start())

        def run(values: np.ndarray) -> np.ndarray:
            try:
                interpreter = idle.get_nowait()
            except Empty:
                interpreter = start()
            result = _invoke(interpreter, values)
            idle.put(interpreter)
            return result

        return run


def _with_first_output(content: bytes, name: str) -> bytes:
    """Return the model with that tensor as its first output, since inner ones are overwritten."""
    schema = import_extra("ai_edge_litert.schema_py_generated", "a TFLite model")
    graph = schema.Model.GetRootAs(content).Subgraphs(0)
    names = [(graph.Tensors(i).Name() or b"").decode() for i in range(graph.TensorsLength())]
    if name not in names:
        outputs = [names[index] for index in graph.OutputsAsNumpy()]
        raise ValueError(f"it has no tensor {name!r}; {suggest(name, outputs)}")
    if graph.Outputs(0) == names.index(name):
        return content
    edited = bytearray(content)
    outputs = schema.Model.GetRootAs(edited).Subgraphs(0).OutputsAsNumpy()  # a view of `edited`
    outputs[outputs == names.index(name)] = outputs[0]
    outputs[0] = names.index(name)
    return bytes(edited)


def _invoke(interpreter: Any, values: np.ndarray) -> np.ndarray:
    input = interpreter.get_input_details()[0]
    values = np.array(values, ndmin=len(input["shape"]))
    if values.shape != tuple(input["shape"]):
        sizes = zip(input["shape_signature"], values.shape, strict=False)
        if any(fixed not in (-1, size) for fixed, size in sizes):
            raise ValueError(f"it takes {input['shape'].tolist()}, not {list(values.shape)}")
        interpreter.resize_tensor_input(input["index"], values.shape)
        interpreter.allocate_tensors()
    scale, zero = input["quantization"]
    if scale:
        limits = np.iinfo(input["dtype"])
        values = np.rint(values / scale + zero).clip(limits.min, limits.max).astype(input["dtype"])
    interpreter.set_tensor(input["index"], values)
    interpreter.invoke()
    output = interpreter.get_output_details()[0]
    result = interpreter.get_tensor(output["index"]).astype(np.float32)
    scale, zero = output["quantization"]
    return (result - zero) * scale if scale else result
