import numpy as np
import onnx
import pytest

from sideman.export.onnx_files import OPSET, serialise
from sideman.export.rewrites import merge_nodes
from sideman.soloist.session import Session

CONSTANTS = """
    float[2, 2] w = {1, 2, 3, 4}, float[2, 2] v = {5, -6, 7, 8}, float[2] b = {1, -1},
    float[2] c = {2, 3}, float three = {3}, int64[1] flat = {-1}, int64[1] second = {1},
    int64[2] pairs = {-1, 2}, int64[2] same = {0, -1},
    float[2] ones = {1, 1}, int64[2] offsets = {0, -1}
"""
ROWS_PICKED = "i = Add(column, offsets)  e = Gather(w, i)"
ROWS_SUMMED = f"{ROWS_PICKED}  s = MatMul(ones, e)"
INPUTS = {"x": np.float32([[1, 2], [3, -4], [5, 6]]), "column": np.int64([[1], [0], [1]])}


def model_of(nodes, output="y"):
    model = onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: ["" : {OPSET}]>
        graph (float[rows, 2] x, int64[rows, 1] column) => ({output}) <{CONSTANTS}> {{ {nodes} }}"""
    )
    return onnx.shape_inference.infer_shapes(model)


def outputs_of(model):
    return Session(serialise(model), "cpu").runtime.run(None, INPUTS)


@pytest.mark.parametrize(
    ("nodes", "kinds_left"),
    [
        ("p = Gemm<transB=1>(x, w, b)  y = Mul(p, three)", "Gemm"),
        ("p = Gemm(x, w)  y = Add(x, p)", "Gemm"),
        ("p = MatMul(x, w)  y = Add(p, x)", "Gemm"),
        ("p = Gemm(x, w, b)  q = Gemm<transB=1>(x, v, c)  y = Add(p, q)", "Add Gemm Gemm"),
        ("i = Reshape(column, flat)  y = Gather(w, i)", "GatherND"),
        ("u = Unsqueeze(x, second)  y = Reshape<allowzero=1>(u, pairs)", "Reshape"),
        ("j = Concat<axis=0>(x, x)  y = Concat<axis=0>(j, w)", "Concat"),
        (f"{ROWS_SUMMED}  y = Gemm<transB=1>(s, v, b)", "Add Gemm Gather MatMul"),
        (
            f"{ROWS_SUMMED}  p = Gemm<transB=1>(x, w, s)  y = Gemm<transB=1>(p, v, b)",
            "Add MatMul Gemm Gather MatMul Gemm",
        ),
        (
            "u = Unsqueeze(x, second)  k = Concat<axis=1>(u, u, u)  t = Transpose<perm=[0, 2, 1]>(k)"
            "  p = MatMul(u, t)  y = Transpose<perm=[0, 2, 1]>(p)",
            "Unsqueeze Concat Transpose MatMul",
        ),
        # None of these can be merged, or not all the way.
        ("p = Gemm(x, w, b)  y = Mul(p, c)", "Gemm Mul"),
        ("p = Gemm(x, w, b)  y = Add(x, p)", "Gemm Add"),
        ("p = Gemm(x, w)  q = Mul(p, three)  y = Add(q, x)", "Gemm Add"),
        ("p = Gemm(x, w)  q = Add(p, x)  y = Mul(p, q)", "Gemm Add Mul"),
        ("p = Gemm(w, v)  q = Unsqueeze(x, second)  y = Add(p, q)", "Gemm Unsqueeze Add"),
        ("i = Reshape(column, flat)  y = Gather<axis=1>(w, i)", "Reshape Gather"),
        (f"{ROWS_SUMMED}  y = Gemm<transB=1>(s, v, x)", "Add Gather MatMul Gemm"),
        (f"{ROWS_PICKED}  s = MatMul(c, e)  y = Gemm<transB=1>(s, v, b)", "Add Gather MatMul Gemm"),
        ("f = Reshape(x, flat)  y = Reshape(f, same)", "Reshape Reshape"),
        ("j = Concat<axis=0>(x, x)  y = Concat<axis=1>(j, j)", "Concat Concat"),
    ],
)
def test_nodes_are_merged_only_where_the_result_is_the_same(nodes, kinds_left):
    model = model_of(nodes)
    expected = outputs_of(model)
    merge_nodes(model.graph)
    assert [node.op_type for node in model.graph.node] == kinds_left.split()
    np.testing.assert_array_equal(outputs_of(model), expected, strict=True)


@pytest.mark.parametrize(
    ("nodes", "kinds_left"),
    [
        ("p = Relu(x)  q = Neg(p)  y = Reshape(p, same)", "Relu"),
        ("p = Relu(x)  r = Reshape(p, same)  y = Mul(p, r)", "Relu Mul"),
        ("r = Reshape(x, same)  y = Relu(r)", "Relu"),
        ("y = Reshape(x, same)", "Reshape"),
    ],
)
def test_a_reshaping_that_changes_nothing_goes_unless_it_joins_an_input_to_an_output(
    nodes, kinds_left
):
    model = model_of(nodes, "float[rows, 2] y")
    expected = outputs_of(model)
    merge_nodes(model.graph)
    assert [node.op_type for node in model.graph.node] == kinds_left.split()
    np.testing.assert_array_equal(outputs_of(model), expected, strict=True)
