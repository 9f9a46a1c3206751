"""Write an ONNX graph as if computing with arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

END = np.iinfo(np.int64).max


class GraphBuilder:
    """Collects the nodes and the constants of a graph."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> "Tensor":
        """Return the result of an ONNX operator. An input that is no `Tensor` is a constant."""
        names = [self.tensor(value).name for value in inputs]
        result = Tensor(self, f"{operator}.{len(self.nodes)}")
        self.nodes.append(helper.make_node(operator, names, [result.name], **attributes))
        return result

    def tensor(self, value: Any) -> "Tensor":
        """Return a tensor as it is, and numbers as a constant of float32 or int64."""
        if isinstance(value, Tensor):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant.{len(self.constants)}"))
        return Tensor(self, self.constants[-1].name)

    def concatenate(self, parts: Sequence[Any], axis: int = 0) -> "Tensor":
        return self.apply("Concat", *parts, axis=axis)

    def integers(self, *values: "Tensor | int") -> "Tensor":
        """Return a list of integers, some of which are known only when the graph runs."""
        return self.concatenate([self.tensor(value).apply("Reshape", [1]) for value in values])

    def range(self, stop: "Tensor") -> "Tensor":
        return self.apply("Range", 0, stop, 1)


@dataclass(frozen=True)
class Tensor:
    """A value in a graph. Both sides of an operator need the same type: float, or integer."""

    graph: GraphBuilder
    name: str

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> "Tensor":
        return self.graph.apply(operator, self, *inputs, **attributes)

    def __add__(self, other: Any) -> "Tensor":
        return self.apply("Add", other)

    def __sub__(self, other: Any) -> "Tensor":
        return self.apply("Sub", other)

    def __mul__(self, other: Any) -> "Tensor":
        return self.apply("Mul", other)

    def __truediv__(self, other: Any) -> "Tensor":
        """Integers are rounded toward zero."""
        return self.apply("Div", other)

    def __matmul__(self, other: Any) -> "Tensor":
        return self.apply("MatMul", other)

    def divided_up(self, divisor: int) -> "Tensor":
        """Return the quotient of an integer that is not negative, rounded up."""
        return (self + (divisor - 1)) / divisor

    def size(self, axis: int) -> "Tensor":
        return self.apply("Shape").take(axis)

    def take(self, indices: Any, axis: int = 0) -> "Tensor":
        return self.apply("Gather", indices, axis=axis)

    def sliced(self, first: "Tensor | int", stop: "Tensor | int" = END, *, axis: int) -> "Tensor":
        return self.apply("Slice", self.graph.integers(first), self.graph.integers(stop), [axis])

    def reshape(self, *shape: "Tensor | int") -> "Tensor":
        """Return it in another shape, in which 0 keeps an axis's size and -1 takes the rest."""
        return self.apply("Reshape", self.graph.integers(*shape))

    def transpose(self, *axes: int) -> "Tensor":
        return self.apply("Transpose", perm=axes)

    def with_axis(self, axis: int) -> "Tensor":
        return self.apply("Unsqueeze", [axis])

    def mean(self, axis: int) -> "Tensor":
        return self.apply("ReduceMean", axes=[axis], keepdims=0)

    def sum(self, axis: int) -> "Tensor":
        return self.apply("ReduceSum", [axis], keepdims=0)

    def padded(self, before: Sequence["Tensor | int"], after: Sequence["Tensor | int"]) -> "Tensor":
        """Return the tensor with zeros added before and after it, along each of its axes."""
        return self.apply("Pad", self.graph.integers(*before, *after))


def arctan2(y: Tensor, x: Tensor) -> Tensor:
    """Return the angle of (x, y) in radians, for which ONNX has no operator."""
    # The smallest float32 stands in for an x of 0, where the quotient would not be a number.
    quotient = y / x.apply("Equal", 0.0).apply("Where", 1e-38, x)
    half_turn = y.apply("Less", 0.0).apply("Where", -np.pi, np.pi)
    return quotient.apply("Atan") + x.apply("Less", 0.0).apply("Where", half_turn, 0.0)
