"""Offering a graph's small inner values as outputs, so that they can be given lasting buffers.

Otherwise ONNX Runtime makes and frees a tensor for each at every run, which for one event takes
about an eighth of the time.
"""

import math

import onnx

from sideman.export.rewrites import rename
from sideman.soloist.session import ROWS, SCRATCH

_MOST_ELEMENTS = 400  # in a row. In a batch, larger values do better to take turns in one buffer
_FUSED = ("Transpose",)  # the runtime merges these into the next node, unless they are outputs


def offer_scratch(graph: onnx.GraphProto) -> None:
    """In place. The graph must hold its values' shapes."""
    inner = {name for node in graph.node if node.op_type not in _FUSED for name in node.output}
    inner -= {output.name for output in graph.output}
    offered = [value for value in graph.value_info if value.name in inner and _is_small_row(value)]
    new_names = {value.name: f"{SCRATCH}{number}" for number, value in enumerate(offered)}
    rename(graph.node, new_names)
    for value in offered:
        graph.output.add(name=new_names[value.name], type=value.type)
        graph.value_info.remove(value)


def _is_small_row(value: onnx.ValueInfoProto) -> bool:
    rows, *sizes = value.type.tensor_type.shape.dim or [None]
    elements = math.prod(size.dim_value for size in sizes)  # 0 if any size is not fixed
    return rows is not None and rows.dim_param == ROWS and 0 < elements <= _MOST_ELEMENTS
