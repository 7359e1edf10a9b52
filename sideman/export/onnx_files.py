"""Tracing a PyTorch module into ONNX, and turning an ONNX model into a bundle's bytes."""

import logging
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from sideman.export.rewrites import merge_nodes
from sideman.export.scratch import offer_scratch
from sideman.export.wide_splits import narrow_splits
from sideman.models.step_graphs import Parts, StepGraph
from sideman.soloist.session import OF_A_ROW, ROWS

# Both are within what the last ONNX Runtime for Intel Macs can load.
OPSET = 18
_IR_VERSION = 10
WEIGHT_PREFIX = "network."  # before its key, in the name of a weight in a graph


def trace(step: StepGraph) -> onnx.ModelProto:
    """Every input of the graph may have any number of rows."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    # Examples that shared their memory would be traced as one input.
    examples = [
        _each_tensor(row, lambda tensor: tensor.contiguous().clone())
        for row in step.inputs.values()
    ]
    with torch.no_grad():
        results = step.module(*examples)
    outputs = results if isinstance(results, tuple) else (results,)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            step.module,
            tuple(examples),
            input_names=_tensor_names(step.inputs, examples),
            output_names=_tensor_names(step.outputs, outputs),
            dynamic_shapes=[_each_tensor(row, lambda _: {0: ROWS}) for row in examples],
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    merge_nodes(model.graph)
    narrow_splits(model.graph)
    model = onnx.shape_inference.infer_shapes(model)  # of the values that those have made
    offer_scratch(model.graph)
    return model


def _each_tensor(row: Tensor | Parts, convert: Callable[[Tensor], Any]) -> Any:
    if isinstance(row, Tensor):
        return convert(row)
    return tuple(map(convert, row))


def _tensor_names(row_names: Iterable[str], rows: Iterable[Tensor | Parts]) -> list[str]:
    """Parts are only numbered: at each run, a name of over 15 letters costs an allocation."""
    names = []
    for name, row in zip(row_names, rows, strict=True):
        if isinstance(row, Tensor):
            names.append(name)
        else:
            names += [f"{name}{OF_A_ROW}{number}" for number in range(len(row))]
    return names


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
