"""Cutting a tensor into many parts in several steps, so that WebGPU can run the graph."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

# WebGPU promises each program only eight buffers, and a split's input takes one.
MOST_PARTS = 7


def narrow_splits(graph: onnx.GraphProto) -> None:
    """In place. The parts that do not fit in a split are kept together, and then split again."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        has_sizes = node.op_type == "Split" and node.input[-1] in constants
        if has_sizes and len(node.output) > MOST_PARTS:
            sizes = numpy_helper.to_array(constants[node.input[-1]]).tolist()
            nodes += _chain_of_splits(graph, node, sizes)
        else:
            nodes.append(node)
    if len(nodes) > len(graph.node):
        graph.ClearField("node")
        graph.node.extend(nodes)


def _chain_of_splits(
    graph: onnx.GraphProto, wide: onnx.NodeProto, sizes: list[int]
) -> list[onnx.NodeProto]:
    """Their lists of sizes are added to the graph."""
    source, parts = wide.input[0], list(wide.output)
    chain: list[onnx.NodeProto] = []
    while parts:
        name = f"{wide.output[0]}, split {len(chain)}"
        taken = len(parts) if len(parts) <= MOST_PARTS else MOST_PARTS - 1
        outputs, parts = parts[:taken], parts[taken:]
        own_sizes, sizes = sizes[:taken], sizes[taken:]
        if parts:
            outputs.append(f"{name}, the rest")
            own_sizes.append(sum(sizes))
        graph.initializer.append(numpy_helper.from_array(np.array(own_sizes, np.int64), name))
        node = helper.make_node("Split", [source, name], outputs)
        node.attribute.extend(wide.attribute)
        chain.append(node)
        source = outputs[-1]
    return chain
