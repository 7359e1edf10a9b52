"""Merging a traced graph's nodes. For one event, each node costs more to start than to compute.

No rule reads a weight's values or changes its name, so the graph can still be given other weights.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import onnx
from onnx import NodeProto, helper, numpy_helper

_RESHAPING = ("Reshape", "Unsqueeze", "Squeeze")
_EACH_MATRIX_TURNED = [0, 2, 1]  # the order of the axes, for a stack of matrices


class _Graph:
    """What the rules need to look up."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._makers = {name: node for node in graph.node for name in node.output}
        self._uses = Counter(name for node in graph.node for name in node.input)
        self._uses.update(output.name for output in graph.output)
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        self.shapes: dict[str, list[int | str]] = {  # a size that is not fixed has a name
            value.name: [
                size.dim_value or size.dim_param for size in value.type.tensor_type.shape.dim
            ]
            for value in (*graph.input, *graph.value_info, *graph.output)
        }
        self.shapes |= {name: list(tensor.dims) for name, tensor in self._constants.items()}

    def maker(self, name: str, *kinds: str) -> NodeProto | None:
        """The node that makes a value, if it is of one of these kinds."""
        node = self._makers.get(name)
        return node if node and node.op_type in kinds else None

    def sole_maker(self, name: str, kind: str) -> NodeProto | None:
        """The same, but only if nothing else needs the value."""
        return self.maker(name, kind) if self._uses[name] == 1 else None

    def is_constant(self, name: str) -> bool:
        return name in self._constants

    def is_fixed(self, name: str) -> bool:
        """Whether the runtime can work it out as it loads."""
        node = self._makers.get(name)
        return all(map(self.is_fixed, node.input)) if node else self.is_constant(name)

    def is_all_ones(self, name: str) -> bool:
        """Whether it is a constant vector of ones."""
        tensor = self._constants.get(name)
        return bool(tensor and len(tensor.dims) == 1 and (numpy_helper.to_array(tensor) == 1).all())

    def number(self, name: str) -> float | None:
        """A constant's value, if it is a lone number. A weight is never one."""
        tensor = self._constants.get(name)
        return float(numpy_helper.to_array(tensor)) if tensor and not tensor.dims else None

    def rank(self, name: str) -> int:
        return len(self.shapes.get(name, ()))


Rule = Callable[[NodeProto, _Graph], list[NodeProto] | None]  # the nodes to put in its place


def _attributes(node: NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def _is_unscaled(product: NodeProto) -> bool:
    attributes = _attributes(product)
    return bool(attributes.get("alpha", 1) == attributes.get("beta", 1) == 1)


def _product_plus(product: NodeProto, addend: str, output: str) -> NodeProto:
    return helper.make_node("Gemm", [*product.input[:2], addend], [output], **_attributes(product))


def _scaled_product(node: NodeProto, graph: _Graph) -> list[NodeProto] | None:
    """A Gemm can scale its own result."""
    product, scale = graph.sole_maker(node.input[0], "Gemm"), graph.number(node.input[1])
    if not product or scale is None or not _is_unscaled(product):
        return None
    attributes = _attributes(product)
    attributes.update(alpha=scale, beta=scale)
    return [helper.make_node("Gemm", product.input, node.output, **attributes)]


def _added_product(node: NodeProto, graph: _Graph) -> list[NodeProto] | None:
    """A product of matrices with no bias can take what is added to it as its bias."""
    for name, other in (node.input, node.input[::-1]):
        product = graph.sole_maker(name, "Gemm") or graph.sole_maker(name, "MatMul")
        is_bare = product and [graph.rank(each) for each in product.input] == [2, 2]
        if product and is_bare and _is_unscaled(product) and _have_one_shape(node, graph):
            return [_product_plus(product, other, node.output[0])]
    return None


def _sum_of_products(node: NodeProto, graph: _Graph) -> list[NodeProto] | None:
    """One takes both biases, which the runtime adds up as it loads, and is then the other's bias."""
    first, second = (graph.sole_maker(name, "Gemm") for name in node.input)
    if not first or not second or not _have_one_shape(node, graph):
        return None
    biases = [each.input[-1] for each in (first, second) if len(each.input) == 3]
    if len(biases) < 2 or not all(map(graph.is_constant, biases)):
        return None
    if not (_is_unscaled(first) and _is_unscaled(second)):
        return None
    (output,) = node.output
    bias, partial = f"{output}, bias", f"{output}, partial"
    return [
        helper.make_node("Add", biases, [bias]),
        _product_plus(first, bias, partial),
        _product_plus(second, partial, output),
    ]


def _is_layer(node: NodeProto, graph: _Graph) -> bool:
    """Whether a Gemm is a linear layer as it is traced, with fixed weights and something added."""
    attributes = _attributes(node)
    is_plain = _is_unscaled(node) and attributes.get("transB") == 1 and not attributes.get("transA")
    return is_plain and len(node.input) == 3 and graph.is_fixed(node.input[1])


def _sum_of_rows(name: str, graph: _Graph) -> tuple[str, str, str] | None:
    """If a value is a sum of rows from a fixed table: the ones that add them, the table, the rows."""
    summing = graph.maker(name, "MatMul")
    picking = graph.maker(summing.input[1], "Gather") if summing else None
    if not summing or not picking or _attributes(picking).get("axis", 0) != 0:
        return None
    ones, (table, rows) = summing.input[0], picking.input
    is_table = graph.is_constant(table) and graph.rank(table) == 2
    return (ones, table, rows) if is_table and graph.is_all_ones(ones) else None


def _layer_after_rows(node: NodeProto, graph: _Graph) -> list[NodeProto] | None:
    """The runtime can put the whole table through the layer as it loads.

    Each event then reads only a few rows, and none of the layer's weights.
    """
    signal, *weights = node.input
    found = _sum_of_rows(signal, graph)
    if not found or not _is_layer(node, graph) or not graph.is_fixed(weights[1]):
        return None
    (ones, table, rows), (output,) = found, node.output
    share_of_bias = 1 / int(graph.shapes[ones][0])
    new_table, picked = f"{output}, table", f"{output}, rows"
    return [
        helper.make_node("Gemm", [table, *weights], [new_table], transB=1, beta=share_of_bias),
        helper.make_node("Gather", [new_table, rows], [picked]),
        helper.make_node("MatMul", [ones, picked], [output]),
    ]


def _layer_after_rows_and_layer(node: NodeProto, graph: _Graph) -> list[NodeProto] | None:
    """It is applied to each term apart, which makes way for the rule above."""
    first = graph.maker(node.input[0], "Gemm")
    if not first or not _is_layer(first, graph) or not _is_layer(node, graph):
        return None
    (signal, first_weights, rows), (_, weights, bias), (output,) = (
        first.input,
        node.input,
        node.output,
    )
    if not _sum_of_rows(rows, graph):
        return None
    both_weights, from_rows = f"{output}, weights", f"{output}, from rows"
    return [
        helper.make_node("MatMul", [weights, first_weights], [both_weights]),
        helper.make_node("Gemm", [rows, weights, bias], [from_rows], transB=1),
        helper.make_node("Gemm", [signal, both_weights, from_rows], [output], transB=1),
    ]


def _have_one_shape(node: NodeProto, graph: _Graph) -> bool:
    first, second = map(graph.shapes.get, node.input)
    return first is not None and first == second


def _rows_by_column(node: NodeProto, graph: _Graph) -> list[NodeProto] | None:
    """GatherND takes a column of row numbers as it is."""
    flattening = graph.maker(node.input[1], "Reshape")
    if not flattening or _attributes(node).get("axis", 0) != 0 or graph.rank(node.input[1]) != 1:
        return None
    column = flattening.input[0]
    if graph.shapes.get(column, [])[1:] != [1]:
        return None
    return [helper.make_node("GatherND", [node.input[0], column], node.output)]


def _reshaped_twice(node: NodeProto, graph: _Graph) -> list[NodeProto] | None:
    first = graph.maker(node.input[0], *_RESHAPING)
    if not first or not _attributes(node).get("allowzero"):  # a 0 would copy a size of its input
        return None
    return [helper.make_node("Reshape", [first.input[0], node.input[1]], node.output, allowzero=1)]


def _turned_twice(node: NodeProto, graph: _Graph) -> list[NodeProto] | None:
    """(A Bᵀ)ᵀ is B Aᵀ. The runtime can transpose a product's inputs at no cost, but not its result."""
    product = graph.sole_maker(node.input[0], "MatMul")
    inner = graph.sole_maker(product.input[1], "Transpose") if product else None
    if not product or not inner or graph.rank(product.input[0]) != len(_EACH_MATRIX_TURNED):
        return None
    if any(_attributes(each).get("perm") != _EACH_MATRIX_TURNED for each in (node, inner)):
        return None
    turned = f"{node.output[0]}, turned"
    return [
        helper.make_node("Transpose", product.input[:1], [turned], perm=_EACH_MATRIX_TURNED),
        helper.make_node("MatMul", [inner.input[0], turned], node.output),
    ]


def _joined_twice(node: NodeProto, graph: _Graph) -> list[NodeProto] | None:
    parts: list[str] = []
    for name in node.input:
        inner = graph.sole_maker(name, "Concat")
        parts += inner.input if inner and _attributes(inner) == _attributes(node) else [name]
    if len(parts) == len(node.input):
        return None
    return [helper.make_node("Concat", parts, node.output, **_attributes(node))]


_RULES: dict[str, tuple[Rule, ...]] = {
    "Mul": (_scaled_product,),
    "Add": (_added_product, _sum_of_products),
    "Gather": (_rows_by_column,),
    "Reshape": (_reshaped_twice,),
    "Transpose": (_turned_twice,),
    "Concat": (_joined_twice,),
}


# These come once no others apply, since they would hide the patterns that those look for.
_LAST_RULES: dict[str, tuple[Rule, ...]] = {
    "Gemm": (_layer_after_rows, _layer_after_rows_and_layer)
}


def merge_nodes(graph: onnx.GraphProto) -> None:
    """In place. The graph must hold its values' shapes."""
    while _apply_a_rule(graph, _RULES) or _drop_a_copy(graph) or _apply_a_rule(graph, _LAST_RULES):
        pass


def _apply_a_rule(graph: onnx.GraphProto, rules: dict[str, tuple[Rule, ...]]) -> bool:
    index, nodes = _Graph(graph), list(graph.node)
    for position, node in enumerate(nodes):
        for rule in rules.get(node.op_type, ()):
            if replacement := rule(node, index):
                nodes[position : position + 1] = replacement
                _keep_needed(graph, nodes)
                return True
    return False


def _drop_a_copy(graph: onnx.GraphProto) -> bool:
    """A reshaping that changes nothing goes, and its two values become one."""
    index = _Graph(graph)
    fixed_names = {value.name for value in (*graph.input, *graph.output, *graph.initializer)}
    for copy in graph.node:
        if copy.op_type != "Reshape":
            continue
        source, result = copy.input[0], copy.output[0]
        if not index.rank(source) or index.shapes[source] != index.shapes.get(result):
            continue
        old, new = (source, result) if result in fixed_names else (result, source)
        if old not in fixed_names:
            others = [node for node in graph.node if node is not copy]
            rename(others, {old: new})
            _keep_needed(graph, others)
            return True
    return False


def rename(nodes: Iterable[NodeProto], new_names: dict[str, str]) -> None:
    """Of the values that they take and give."""
    for node in nodes:
        node.input[:] = [new_names.get(name, name) for name in node.input]
        node.output[:] = [new_names.get(name, name) for name in node.output]


def _keep_needed(graph: onnx.GraphProto, nodes: list[NodeProto]) -> None:
    needed, kept = {output.name for output in graph.output}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    graph.ClearField("node")
    graph.node.extend(reversed(kept))
    for tensor in [each for each in graph.initializer if each.name not in needed]:
        graph.initializer.remove(tensor)
