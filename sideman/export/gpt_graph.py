"""GPT-2 as one graph that takes a few tokens, and writes into a key-value cache of fixed size.

No operator asks for a tensor's shape or copies from the host, so CUDA can replay the graph.
"""

import logging
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from sideman.models.gpt import EPSILON, GptModel
from sideman.soloist.session import ROWS

_HIDDEN = -1e4  # added to the score of a later token; within fp16's range
_BLOCK = 128  # int8 weights that share a scale


class _Builder:
    def __init__(self, network: GptModel, dtype: type[np.floating[Any]]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._dtype = dtype
        self._weights = network.gpt.transformer.state_dict()

    def op(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], output, **attributes))
        return output

    def constant(self, values: Any, name: str = "") -> str:
        array = np.asarray(values)
        array = array.astype(self._dtype if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, name or f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weight(self, name: str) -> str:
        """Under its name in PyTorch, so that training can start from a bundle."""
        return self.constant(self._weights[name].numpy(), f"network.gpt.transformer.{name}")

    def norm(self, signal: str, name: str) -> str:
        gain, bias = (self.weight(f"{name}.{part}") for part in ("weight", "bias"))
        return self.op("LayerNormalization", signal, gain, bias, epsilon=EPSILON)

    def linear(self, signal: str, name: str) -> str:
        product = self.op("MatMul", signal, self.weight(f"{name}.weight"))
        return self.op("Add", product, self.weight(f"{name}.bias"))


def gpt_model(network: GptModel, precision: str, opset: int) -> onnx.ModelProto:
    """Inputs: `tokens`, `positions`, then each cache. Outputs: `logits`, then each cache again."""
    shape, half = network.shape, precision == "fp16"
    heads, depth, context = shape.heads, shape.width // shape.heads, shape.context
    graph = _Builder(network, np.float16 if half else np.float32)
    op, constant = graph.op, graph.constant

    embeddings = graph.weight("wte.weight")
    placed = op("Gather", graph.weight("wpe.weight"), "positions")
    signal = op("Add", op("Gather", embeddings, "tokens"), placed)
    mask = op("Gather", constant(np.triu(np.full((context, context), _HIDDEN), 1)), "positions")
    column = op("Reshape", "positions", constant([1, -1, 1]))
    slots = op("Add", column, constant(np.zeros((heads, 1, depth), int)))
    caches = []
    for layer in range(shape.layers):
        block = f"h.{layer}"
        joined = graph.linear(graph.norm(signal, f"{block}.ln_1"), f"{block}.attn.c_attn")
        joined = op("Reshape", joined, constant([-1, 3 * heads, depth]))
        joined = op("Transpose", joined, perm=[1, 0, 2])
        query, *fresh = parts = [f"{part} {layer}" for part in ("query", "key", "value")]
        graph.nodes.append(helper.make_node("Split", [joined], parts, num_outputs=3))
        caches += (pair := [f"keys {layer}", f"values {layer}"])
        keys, values = (
            op("ScatterElements", cache, slots, rows, axis=1, output=f"new {cache}")
            for cache, rows in zip(pair, fresh, strict=True)
        )
        query = op("Mul", query, constant(depth**-0.5))
        scores = op("FusedMatMul", query, keys, transB=1, domain="com.microsoft")
        heard = op("MatMul", op("Softmax", op("Add", scores, mask)), values)
        heard = op("Reshape", op("Transpose", heard, perm=[1, 0, 2]), constant([-1, shape.width]))
        signal = op("Add", signal, graph.linear(heard, f"{block}.attn.c_proj"))
        wide = graph.linear(graph.norm(signal, f"{block}.ln_2"), f"{block}.mlp.c_fc")
        wide = op("FastGelu", wide, domain="com.microsoft")
        signal = op("Add", signal, graph.linear(wide, f"{block}.mlp.c_proj"))
    logits = op("Gemm", graph.norm(signal, "ln_f"), embeddings, transB=1)
    op("Cast", logits, to=TensorProto.FLOAT, output="logits")

    describe, kind = (
        helper.make_tensor_value_info,
        TensorProto.FLOAT16 if half else TensorProto.FLOAT,
    )
    inputs = [describe(name, TensorProto.INT64, [ROWS]) for name in ("tokens", "positions")]
    outputs = [describe("logits", TensorProto.FLOAT, [ROWS, len(shape.tokens)])]
    for cache in caches:
        inputs.append(describe(cache, kind, [heads, context, depth]))
        outputs.append(describe(f"new {cache}", kind, [heads, context, depth]))
    model = helper.make_model(
        helper.make_graph(graph.nodes, "gpt2", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)],
    )
    return _quantised(model) if precision == "int8" else model


def _quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    """In blocks, since GPT-2 has a few huge activations that would swamp a whole tensor's scale."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer, logger

    logger.setLevel(logging.ERROR)
    quantiser = MatMulNBitsQuantizer(
        model, bits=8, block_size=_BLOCK, is_symmetric=True, accuracy_level=4
    )
    quantiser.process()
    quantised: onnx.ModelProto = quantiser.model.model
    return quantised
