"""GPT-2 as one graph that takes a few tokens, and writes into a key-value cache of fixed size."""

import logging
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from sideman.export.onnx_files import OPSET
from sideman.models.gpt import LAYER_NORM_EPSILON, GptModel
from sideman.soloist.session import ROWS

_MASKED = -1e4  # added to the attention score of a later token; it is within fp16's range
_INT8_BLOCK = 128  # weights that share a scale
_COMPUTE_IN_INT8 = 4  # ONNX Runtime's accuracy level for rounding the activations too
_RUNTIME_DOMAIN = "com.microsoft"  # of ONNX Runtime's own fused operators
_SWAP_TOKENS_AND_HEADS = [1, 0, 2]


def gpt_model(network: GptModel, precision: str) -> onnx.ModelProto:
    """The inputs are `tokens`, `positions` and the caches. The outputs are `logits` and the caches."""
    builder = _GptBuilder(network, np.float16 if precision == "fp16" else np.float32)
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
    model = helper.make_model(builder.build(), opset_imports=opsets)
    return _quantised(model) if precision == "int8" else model


class _GptBuilder:
    """Most methods add nodes to the graph. They take and give tensors by their names in it."""

    def __init__(self, network: GptModel, dtype: type[np.floating[Any]]) -> None:
        self._shape = network.shape
        self._head_width = network.shape.width // network.shape.heads
        self._weights = network.gpt.transformer.state_dict()
        self._dtype = dtype
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._caches: list[str] = []

    def build(self) -> onnx.GraphProto:
        embeddings = self._weight("wte.weight")
        positions = self._op("Gather", self._weight("wpe.weight"), "positions")
        signal = self._op("Add", self._op("Gather", embeddings, "tokens"), positions)
        mask = self._causal_mask()
        slots = self._cache_slots()
        for layer in range(self._shape.layers):
            signal = self._op("Add", signal, self._attention(signal, layer, mask, slots))
            signal = self._op("Add", signal, self._feed_forward(signal, layer))
        logits = self._op("Gemm", self._norm(signal, "ln_f"), embeddings, transB=1)
        self._op("Cast", logits, to=TensorProto.FLOAT, output="logits")
        inputs, outputs = self._signature()
        return helper.make_graph(self._nodes, "gpt2", inputs, outputs, self._constants)

    def _causal_mask(self) -> str:
        """For each token, a row that hides every position after its own."""
        context = self._shape.context
        rows = np.triu(np.full((context, context), _MASKED), 1)
        return self._op("Gather", self._constant(rows), "positions")

    def _cache_slots(self) -> str:
        """Each token's position, repeated to the shape [head, token, head width]."""
        column = self._op("Reshape", "positions", self._constant([1, -1, 1]))
        zeros = np.zeros((self._shape.heads, 1, self._head_width), int)
        return self._op("Add", column, self._constant(zeros))

    def _attention(self, signal: str, layer: int, mask: str, slots: str) -> str:
        query, key, value = self._query_key_value(signal, layer)
        keys = self._write_cache(f"keys {layer}", slots, key)
        values = self._write_cache(f"values {layer}", slots, value)
        query = self._op("Mul", query, self._constant(self._head_width**-0.5))
        scores = self._op("FusedMatMul", query, keys, transB=1, domain=_RUNTIME_DOMAIN)
        weights = self._op("Softmax", self._op("Add", scores, mask))
        by_head = self._op("MatMul", weights, values)
        by_token = self._op("Transpose", by_head, perm=_SWAP_TOKENS_AND_HEADS)
        joined = self._op("Reshape", by_token, self._constant([-1, self._shape.width]))
        return self._linear(joined, f"h.{layer}.attn.c_proj")

    def _query_key_value(self, signal: str, layer: int) -> list[str]:
        """Each has the shape [head, token, head width]."""
        names = [f"{part} {layer}" for part in ("query", "key", "value")]
        joined = self._linear(self._norm(signal, f"h.{layer}.ln_1"), f"h.{layer}.attn.c_attn")
        shape = [-1, len(names) * self._shape.heads, self._head_width]
        by_token = self._op("Reshape", joined, self._constant(shape))
        by_head = self._op("Transpose", by_token, perm=_SWAP_TOKENS_AND_HEADS)
        self._nodes.append(helper.make_node("Split", [by_head], names, num_outputs=len(names)))
        return names

    def _write_cache(self, cache: str, slots: str, rows: str) -> str:
        self._caches.append(cache)
        return self._op("ScatterElements", cache, slots, rows, axis=1, output=f"new {cache}")

    def _feed_forward(self, signal: str, layer: int) -> str:
        wide = self._linear(self._norm(signal, f"h.{layer}.ln_2"), f"h.{layer}.mlp.c_fc")
        activated = self._op("FastGelu", wide, domain=_RUNTIME_DOMAIN)
        return self._linear(activated, f"h.{layer}.mlp.c_proj")

    def _signature(self) -> tuple[list[onnx.ValueInfoProto], list[onnx.ValueInfoProto]]:
        describe = helper.make_tensor_value_info
        inputs = [describe(name, TensorProto.INT64, [ROWS]) for name in ("tokens", "positions")]
        outputs = [describe("logits", TensorProto.FLOAT, [ROWS, len(self._shape.tokens)])]
        cache_type = helper.np_dtype_to_tensor_dtype(np.dtype(self._dtype))
        cache_shape = [self._shape.heads, self._shape.context, self._head_width]
        for cache in self._caches:
            inputs.append(describe(cache, cache_type, cache_shape))
            outputs.append(describe(f"new {cache}", cache_type, cache_shape))
        return inputs, outputs

    def _norm(self, signal: str, name: str) -> str:
        gain = self._weight(f"{name}.weight")
        bias = self._weight(f"{name}.bias")
        return self._op("LayerNormalization", signal, gain, bias, epsilon=LAYER_NORM_EPSILON)

    def _linear(self, signal: str, name: str) -> str:
        product = self._op("MatMul", signal, self._weight(f"{name}.weight"))
        return self._op("Add", product, self._weight(f"{name}.bias"))

    def _weight(self, name: str) -> str:
        """A weight keeps its name from PyTorch, so that training can start from a bundle."""
        return self._constant(self._weights[name].numpy(), f"network.gpt.transformer.{name}")

    def _constant(self, values: Any, name: str = "") -> str:
        name = name or f"c{len(self._constants)}"
        array = np.asarray(values)
        dtype = self._dtype if np.issubdtype(array.dtype, np.floating) else np.int64
        self._constants.append(numpy_helper.from_array(array.astype(dtype), name))
        return name

    def _op(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], output, **attributes))
        return output


def _quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    """Scales are for blocks, since GPT-2's few huge values would swamp a whole tensor's scale."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer, logger

    logger.setLevel(logging.ERROR)
    quantiser = MatMulNBitsQuantizer(
        model, bits=8, block_size=_INT8_BLOCK, is_symmetric=True, accuracy_level=_COMPUTE_IN_INT8
    )
    quantiser.process()
    quantised: onnx.ModelProto = quantiser.model.model
    return quantised
