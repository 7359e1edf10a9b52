import numpy as np
import onnx
import pytest

from sideman.export.onnx_files import OPSET, serialise
from sideman.export.scratch import offer_scratch
from sideman.soloist.session import BoundRun, Session

GRAPH = """
    graph (float[rows, 2] x) => (float[rows, 1] y)
    <float[2] b = {1, 2}, int64[2] wide = {1, 300}, int64[1] second = {1}> {
        fixed = Add(b, b)
        small = Add(x, fixed)
        large = Tile(small, wide)
        y = ReduceSum(large, second)
    }
"""


def session_with_scratch():
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {OPSET}]> {GRAPH}')
    model.graph.value_info.append(
        onnx.helper.make_tensor_value_info("large", onnx.TensorProto.FLOAT, ["rows", 600])
    )
    model = onnx.shape_inference.infer_shapes(model)
    offer_scratch(model.graph)
    return Session(serialise(model), "cpu")


def test_only_the_small_values_that_have_rows_are_offered():
    session = session_with_scratch()
    assert list(session.outputs) == ["y"]
    (small,) = session.runtime.run(session.scratch, {"x": np.float32([[10, 20]])})
    assert small.tolist() == [[12, 24]]


@pytest.mark.parametrize("rows", [1, 3, 64])
def test_nothing_of_one_run_is_left_in_the_next(rows):
    run = BoundRun(session_with_scratch(), rows, ["x"], ["y"])
    for x in np.random.default_rng(0).integers(9, size=(3, rows, 2)):
        (y,) = run(x)
        assert y[:, 0].tolist() == (300 * (x.sum(1) + 6)).tolist()
