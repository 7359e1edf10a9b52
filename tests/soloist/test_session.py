import numpy as np
import onnx
import pytest

from sideman.export.onnx_files import OPSET, serialise
from sideman.soloist.session import BoundRun, Session

GRAPH = """
    graph (int64[rows, 1] "row.0", float[rows, 1, 2] "row.1", float[rows, 2] "raw.0", float[rows, 1] "raw.1")
    => (int64[rows, 1] a, float[rows, 1, 2] b, float[rows, 2] c) {
        a = Neg("row.0")
        b = Neg("row.1")
        c = Sub("raw.0", "raw.1")
    }
"""


@pytest.mark.parametrize("rows", [1, 3])
def test_each_part_of_a_row_gets_its_own_columns_in_its_own_type_and_shape(rows):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {OPSET}]> {GRAPH}')
    run = BoundRun(Session(serialise(model), "cpu"), rows, ["row"], "abc", raw_inputs=["raw"])
    for row, raw in np.random.default_rng(0).integers(99, size=(2, 2, rows, 3)).astype(np.float32):
        a, b, c = run(row, raw.tobytes())
        np.testing.assert_array_equal(a, -row[:, :1].astype(np.int64), strict=True)
        np.testing.assert_array_equal(b, -row[:, None, 1:], strict=True)
        np.testing.assert_array_equal(c, raw[:, :2] - raw[:, 2:], strict=True)
