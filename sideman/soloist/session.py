"""ONNX Runtime sessions, set up for one small step at a time, with the same code on any device."""

import contextlib
import io
import math
import os
import threading
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sideman.errors import SidemanError
from sideman.soloist.devices import Processor
from sideman.soloist.gpus import webgpu_device
from sideman.soloist.runtime import CPU, CUDA, FATAL_ONLY, WEBGPU, onnxruntime, reason_for

DeviceTensor: TypeAlias = "onnxruntime.OrtValue"  # what a run can be bound to
ROWS = "rows"  # the name of a graph's one free dimension
OF_A_ROW = "."  # between a row's name and the number of one of its parts
SCRATCH = "~"  # begins the name of an output that is only an inner value of its graph
_PROVIDERS: dict[Processor, str] = {"cpu": CPU, "cuda": CUDA, "webgpu": WEBGPU}
_COMPLAINTS = ("Failed to load", "EP Error")  # how its printed lines begin
_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(int16)": np.int16,
    "tensor(int32)": np.int32,
    "tensor(int64)": np.int64,
}
_LARGEST_TENSOR = 1 << 24  # elements of an input or output
_MOST_ROWS_WITH_SCRATCH = 16  # each size of batch has its own, and in a large one it saves little
_GPU_LOCK = threading.Lock()  # all WebGPU sessions share one device and its queue


def _session_options(threads: int, is_small: bool) -> "onnxruntime.SessionOptions":
    options = onnxruntime.SessionOptions()
    options.log_severity_level = FATAL_ONLY
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.enable_mem_reuse = not is_small  # handing buffers on costs small nodes 5% of their time
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between runs
    # A graph may name other files for its weights. Here they can never be found.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return options


def _start(
    graph: bytes, processor: Processor, options: "onnxruntime.SessionOptions"
) -> "onnxruntime.InferenceSession":
    if processor == "webgpu":
        options.add_provider_for_devices([webgpu_device()], {})
        return onnxruntime.InferenceSession(graph, options)
    if processor == "cuda":
        onnxruntime.preload_dlls()
        # TF32 keeps 10 bits of each product, so the GPU would play other notes.
        return onnxruntime.InferenceSession(graph, options, [(CUDA, {"use_tf32": 0}), CPU])
    return onnxruntime.InferenceSession(graph, options, [CPU])


def _first_complaint(printed: str) -> str:
    complaints = [line for line in printed.splitlines() if line.startswith(_COMPLAINTS)]
    return complaints[0] if complaints else "its libraries or driver do not suit ONNX Runtime"


class Session:
    """One graph, loaded on one processor."""

    def __init__(
        self, graph: bytes, processor: Processor, threads: int = 1, is_small: bool = False
    ) -> None:
        printed = io.StringIO()
        try:
            with contextlib.redirect_stdout(printed):  # it prints its search for libraries
                self.runtime = _start(graph, processor, _session_options(threads, is_small))
        except Exception as error:  # the runtime's exceptions share no narrower base
            raise SidemanError(f"cannot load the model: {reason_for(error)}") from error
        self.runtime._model_bytes = None  # kept only to load the graph again, which we never ask
        self.processor = processor
        self.provider = str(self.runtime.get_providers()[0])
        # Without a GPU's libraries the runtime only prints a complaint, and then uses the CPU.
        if self.provider != _PROVIDERS[processor]:
            raise SidemanError(_first_complaint(printed.getvalue()))
        self.inputs = {each.name: each for each in self.runtime.get_inputs()}
        outputs = self.runtime.get_outputs()
        self.outputs = {each.name: each for each in outputs if not each.name.startswith(SCRATCH)}
        self.scratch = [each.name for each in outputs if each.name.startswith(SCRATCH)]

    def zeros(self, name: str, rows: int = 1) -> NDArray[Any]:
        """An array of zeros with the shape and type of one of the graph's inputs or outputs."""
        tensor = self.inputs.get(name) or self.outputs[name]
        shape = [size if isinstance(size, int) else rows for size in tensor.shape]
        if math.prod(shape) > _LARGEST_TENSOR:
            raise SidemanError(f"the model's {name!r} is too large")
        return np.zeros(shape, _TYPES[tensor.type])

    def to_device(self, array: NDArray[Any]) -> DeviceTensor:
        """A tensor in the array's own memory, which a GPU reads and writes at each run.

        So any processor can go on from a state that another has made.
        """
        return onnxruntime.OrtValue.ortvalue_from_numpy(array)

    def resident(self, array: NDArray[Any]) -> DeviceTensor:
        """A tensor that stays in the processor's memory, for what only this session will read."""
        return onnxruntime.OrtValue.ortvalue_from_numpy(array, self.processor)


class RowBuffer:
    """Holds an input or output for so many rows. The graph may have it whole, or in parts.

    Parts are tensors such as `place.0`, which lie side by side in the row, in the graph's order.
    """

    def __init__(self, session: Session, name: str, rows: int) -> None:
        every_name = (*session.inputs, *session.outputs)
        parts = [each for each in every_name if each.startswith(name + OF_A_ROW)]
        self.tensors = {each: session.zeros(each, rows) for each in parts or [name]}
        self.wholes = list(self.tensors.values())  # one for each type of number among the tensors
        self.copies: list[tuple[NDArray[Any], NDArray[Any]]] = []  # each part, and its columns
        if parts:
            self._lay_out(rows)

    def _lay_out(self, rows: int) -> None:
        """A lone row's parts can lie within it, and then need no copying."""
        edges = [0, *accumulate(part[0].size for part in self.tensors.values())]
        wholes = {part.dtype: np.zeros((rows, edges[-1]), part.dtype) for part in self.wholes}
        for (name, part), (start, end) in zip(self.tensors.items(), pairwise(edges), strict=True):
            columns = wholes[part.dtype][:, start:end].reshape(part.shape)
            if rows == 1:
                self.tensors[name] = columns
            else:
                self.copies.append((part, columns))
        self.wholes = list(wholes.values())

    @property
    def raw(self) -> memoryview:
        """The bytes of rows that hold one type of number. They are quicker to copy than arrays."""
        (whole,) = self.wholes
        return whole.data.cast("B")

    def put(self, rows: NDArray[Any]) -> None:
        """Fill the first so many rows."""
        count = len(rows)
        for whole in self.wholes:
            whole[:count] = rows
        for part, columns in self.copies:
            part[:count] = columns[:count]

    def fill(self, row: bytes) -> None:
        """Make every row the same."""
        (whole,) = self.wholes
        self.put(np.broadcast_to(np.ndarray(whole.shape[1:], whole.dtype, row), whole.shape))


class BoundRun:
    """A run of a graph on a fixed number of rows, through buffers that are made and bound once.

    A call copies in the named `inputs`, and then the `raw_inputs`, which come as bytes. It gives back
    the named `outputs`, which may be in parts only if there is one row. The caller binds any others
    with `bind_input` and `bind_output`, and they stay bound until it binds them again.
    """

    def __init__(
        self,
        session: Session,
        rows: int,
        inputs: Sequence[str],
        outputs: Sequence[str],
        raw_inputs: Sequence[str] = (),
    ) -> None:
        self._binding = binding = session.runtime.io_binding()
        self._run = partial(session.runtime.run_with_iobinding, binding)
        self._is_on_gpu = session.processor != "cpu"
        self._gpu_inputs: dict[str, DeviceTensor] = {}
        self.bind_output = binding.bind_ortvalue_output
        self.bind_input = binding.bind_ortvalue_input
        if self._is_on_gpu:  # there, binding copies the tensor, so it has to wait for each run
            self.bind_input = self._gpu_inputs.__setitem__
        elif rows <= _MOST_ROWS_WITH_SCRATCH:
            for name in session.scratch:
                binding.bind_output(name)  # the first run makes its buffer, and the others reuse it

        self.buffers = {
            name: RowBuffer(session, name, rows) for name in (*inputs, *raw_inputs, *outputs)
        }
        for name, buffer in self.buffers.items():
            bind = self.bind_output if name in outputs else self.bind_input
            for tensor_name, array in buffer.tensors.items():
                bind(tensor_name, session.to_device(array))
        targets: list[list[Any]] = [self.buffers[name].wholes for name in inputs]
        targets += [[self.buffers[name].raw] for name in raw_inputs]
        self._targets = [(each, index) for index, some in enumerate(targets) for each in some]
        self._copies = [copy for buffer in self.buffers.values() for copy in buffer.copies]
        self._outputs = [whole for name in outputs for whole in self.buffers[name].wholes]

    def __call__(self, *values: ArrayLike) -> list[NDArray[Any]]:
        """The outputs, which the next call overwrites."""
        for target, index in self._targets:
            target[:] = values[index]
        for part, columns in self._copies:
            part[...] = columns
        if self._is_on_gpu:
            self._run_on_gpu()
        else:
            self._run()
        return self._outputs

    def _run_on_gpu(self) -> None:
        with _GPU_LOCK:
            for name, tensor in self._gpu_inputs.items():
                self._binding.bind_ortvalue_input(name, tensor)
            self._binding.synchronize_inputs()
            self._run()
