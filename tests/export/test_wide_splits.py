import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from sideman.export.onnx_files import OPSET, serialise
from sideman.export.wide_splits import MOST_PARTS, narrow_splits
from sideman.soloist.session import Session


def splitting(sizes):
    def described(name, width):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, width])

    parts = [described(f"part {number}", size) for number, size in enumerate(sizes)]
    split = helper.make_node("Split", ["whole", "sizes"], [part.name for part in parts], axis=1)
    constants = [numpy_helper.from_array(np.array(sizes, np.int64), "sizes")]
    graph = helper.make_graph([split], "split", [described("whole", sum(sizes))], parts, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)])


@pytest.mark.parametrize("count", [2, MOST_PARTS, MOST_PARTS + 1, 13, 14, 30])
def test_a_split_gives_the_same_parts_once_it_is_narrow_enough_for_webgpu(count):
    sizes = list(range(1, count + 1))
    model = splitting(sizes)
    narrow_splits(model.graph)
    assert max(len(node.output) for node in model.graph.node) <= MOST_PARTS

    whole = np.arange(sum(sizes), dtype=np.float32)[np.newaxis]
    parts = Session(serialise(model), "cpu").runtime.run(None, {"whole": whole})
    assert [part.size for part in parts] == sizes and np.array_equal(np.hstack(parts), whole)
