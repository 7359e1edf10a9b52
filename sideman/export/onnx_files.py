"""Tracing a PyTorch module into ONNX, and turning an ONNX model into a bundle's bytes."""

import logging
import warnings

import onnx
import torch
from onnx import numpy_helper
from torch import nn

from sideman.export.rewrites import merge_nodes
from sideman.export.wide_splits import narrow_splits
from sideman.models.step_graphs import StepGraph
from sideman.soloist.session import ROWS

# Both are within what the last ONNX Runtime for Intel Macs can load.
OPSET = 18
_IR_VERSION = 10
WEIGHT_PREFIX = "network."  # before its key, in the name of a weight in a graph


def trace(step: StepGraph) -> onnx.ModelProto:
    """Every input of the graph may have any number of rows."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            step.module,
            tuple(step.inputs.values()),
            input_names=list(step.inputs),
            output_names=list(step.outputs),
            dynamic_shapes=[{0: ROWS} for _ in step.inputs],
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    merge_nodes(model.graph)
    narrow_splits(model.graph)
    return model


def serialise(model: onnx.ModelProto) -> bytes:
    model.ir_version = _IR_VERSION
    # The exporter's notes hold stack traces, with paths on the trainer's machine.
    body = model.graph
    for part in (body, *body.node, *body.input, *body.output, *body.value_info, *body.initializer):
        del part.metadata_props[:]
    serialised: bytes = model.SerializeToString()
    return serialised


def with_weights(graph: bytes, network: nn.Module) -> bytes:
    """A traced graph with this network's weights in place of its own, where they have one shape."""
    model = onnx.load_model_from_string(graph)
    weights = {WEIGHT_PREFIX + key: tensor for key, tensor in network.state_dict().items()}
    for stored in model.graph.initializer:
        weight = weights.get(stored.name)
        if weight is not None and list(weight.shape) == list(stored.dims):
            stored.CopyFrom(numpy_helper.from_array(weight.numpy(), stored.name))
    return serialise(model)
