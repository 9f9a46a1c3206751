"""A model's members as ONNX operators: what `inference.tiling` and `inference.ensemble` do."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper

from sedtool.core.settings import Tiling
from sedtool.inference.export.builder import Tensor, arctan2
from sedtool.inference.graph import Graph, shared_constants
from sedtool.io.store.model import Member

MemberOutputs = dict[str, Tensor]


def member_outputs(frames: Tensor, member: Member, prefix: str) -> MemberOutputs:
    """Return a member's outputs for a recording, each as (rows, its classes, values)."""
    tiling, count = member.info.tiling, frames.size(0)
    normalised = (frames - member.mean[()]) / member.scale[()]
    rows = count.divided_up(tiling.stride)
    if not tiling.length:
        unit = math.lcm(tiling.step, tiling.stride)
        padded = normalised.padded([0, 0, 0], [count.divided_up(unit) * unit - count, 0, 0])
        outputs = _network(padded.with_axis(0), member, prefix)
        return {name: each.take(0).sliced(0, rows, axis=0) for name, each in outputs.items()}

    # Tiles begin at multiples of the step, and the last is the first that reaches the end.
    last = (count - tiling.length).apply("Max", 0).divided_up(tiling.step)
    beyond = last * tiling.step + (tiling.length + tiling.context) - count
    padded = normalised.padded([tiling.context, 0, 0], [beyond, 0, 0])
    if tiling.joined:
        outputs = _network(padded.with_axis(0), member, prefix)
        outputs = {name: each.transpose(1, 0, 2, 3) for name, each in outputs.items()}
    else:
        starts = frames.graph.range(last + 1).with_axis(1) * tiling.step
        tiles = padded.take(starts + np.arange(tiling.length + 2 * tiling.context))
        outputs = _network(tiles, member, prefix)
    return {name: _mean_over_tiles(each, tiling, rows) for name, each in outputs.items()}


def _network(batch: Tensor, member: Member, prefix: str) -> MemberOutputs:
    """Add the member's own graph, and return its outputs as (batch, rows, classes, values)."""
    network = onnx.load_from_string(member.graph[()].tobytes()).graph
    shared = shared_constants(member)
    for constant in network.initializer:
        if constant.name in shared:
            constant.CopyFrom(numpy_helper.from_array(shared[constant.name], constant.name))
    network, graph = compose.add_prefix_graph(network, prefix), batch.graph
    graph.nodes += [helper.make_node("Identity", [batch.name], [f"{prefix}frames"]), *network.node]
    graph.constants += network.initializer
    return {name: Tensor(graph, prefix + name).reshape(0, 0, 0, -1) for name in member.info.outputs}


def _mean_over_tiles(tiles: Tensor, tiling: Tiling, rows: Tensor) -> Tensor:
    """Return each row's mean over the tiles that hold it. `tiles` is (tiles, rows or 1, ...)."""
    length, step = tiling.length // tiling.stride, tiling.step // tiling.stride
    row = tiles.graph.range(rows).with_axis(1)
    # For each row: the latest tile that could hold it, and as many before that as might.
    wanted = row / step - np.arange(math.ceil(length / step))
    tile = wanted.apply("Clip", 0, tiles.size(0) - 1)
    offset, width = row - tile * step, tiles.size(1)
    holds = tile.apply("Equal", wanted).apply("And", offset.apply("Less", length))
    weights = holds.apply("Where", 1.0, 0.0).reshape(0, 0, 1, 1)
    end_to_end = tiles.reshape(-1, tiles.size(2), tiles.size(3))
    values = end_to_end.take(tile * width + offset.apply("Min", width - 1))
    return (values * weights).sum(1) / weights.sum(1)


def mean_over_members(
    outputs: Sequence[Tensor], members: Sequence[Member], classes: Sequence[str]
) -> Tensor:
    """Return the weighted mean of each class over the members that know it, and else 0."""
    weights = np.array([[m.info.weight * (c in m.info.classes) for c in classes] for m in members])
    totals = weights.sum(axis=0)
    terms = []
    for output, member, shares in zip(
        outputs, members, weights / np.where(totals > 0, totals, 1), strict=True
    ):
        columns = {label: column for column, label in enumerate(member.info.classes)}
        terms.append(output.take([columns.get(c, 0) for c in classes], axis=1) * shares[:, None])
    return reduce(add, terms)


def as_angles(directions: Tensor) -> Tensor:
    """Return the azimuth and the elevation in degrees, for (rows, classes, 3) of x, y and z."""
    x, y, z = (directions.take([axis], axis=2) for axis in range(3))
    angles = [arctan2(y, x), arctan2(z, (x * x + y * y).apply("Sqrt"))]
    return directions.graph.concatenate(angles, axis=2) * (180 / np.pi)


def gives_vectors(member: Member) -> bool:
    """Return whether a member's directions are x, y and z, and not two angles."""
    tiling = member.info.tiling
    frames = tiling.length + 2 * tiling.context if tiling.length else tiling.step * tiling.stride
    silence = np.zeros((1, frames, *member.mean.shape), np.float32)
    return Graph(member)(silence)["direction"].shape[-1] == 3
