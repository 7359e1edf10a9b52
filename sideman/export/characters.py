"""A phrase model's bank of characters, as a graph with no inputs that gives the bank's arrays."""

import onnx
from onnx import helper, numpy_helper

from sideman.export.onnx_files import OPSET, WEIGHT_PREFIX
from sideman.models.phrase.network import PhraseModel

_KEPT_FOR_TRAINING = ("characters.", "passages.")  # weights that neither other graph holds


def characters_model(network: PhraseModel) -> onnx.ModelProto:
    arrays = network.bank_arrays()
    tensors = [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    outputs = [helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in tensors]
    tensors += [
        numpy_helper.from_array(weight.numpy(), WEIGHT_PREFIX + key)
        for key, weight in network.state_dict().items()
        if key.startswith(_KEPT_FOR_TRAINING)
    ]
    graph = helper.make_graph([], "characters", [], outputs, tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)])
