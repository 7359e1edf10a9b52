"""ONNX Runtime sessions, set up for one small step at a time, with the same code on any device."""

import contextlib
import io
import os
import threading
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sideman.errors import SidemanError
from sideman.soloist.devices import Processor
from sideman.soloist.gpus import webgpu_device
from sideman.soloist.runtime import CPU, CUDA, FATAL_ONLY, WEBGPU, onnxruntime, reason_for

DeviceTensor: TypeAlias = "onnxruntime.OrtValue"  # what a run can be bound to
ROWS = "rows"  # the name of a graph's one free dimension
_PROVIDERS: dict[Processor, str] = {"cpu": CPU, "cuda": CUDA, "webgpu": WEBGPU}
_COMPLAINTS = ("Failed to load", "EP Error")  # how its printed lines begin
_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(int32)": np.int32,
    "tensor(int64)": np.int64,
}
_LARGEST_TENSOR = 1 << 24  # elements of an input or output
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
        self.outputs = {each.name: each for each in self.runtime.get_outputs()}

    def zeros(self, name: str, rows: int = 1) -> NDArray[Any]:
        """An array of zeros with the shape and type of one of the graph's inputs or outputs."""
        tensor = self.inputs.get(name) or self.outputs[name]
        shape = [size if isinstance(size, int) else rows for size in tensor.shape]
        if np.prod(shape, dtype=float) > _LARGEST_TENSOR:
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


class BoundRun:
    """A run of a graph on a fixed number of rows, through buffers that are made and bound once.

    A call copies in the named `inputs` and gives back the named `outputs`. The caller binds any
    others with `bind_input` and `bind_output`, and they stay bound until it binds them again.
    """

    def __init__(
        self, session: Session, rows: int, inputs: Sequence[str], outputs: Sequence[str]
    ) -> None:
        self._runtime = session.runtime
        self._binding = session.runtime.io_binding()
        self._is_on_gpu = session.processor != "cpu"
        self._gpu_inputs: dict[str, DeviceTensor] = {}
        self.bind_output = self._binding.bind_ortvalue_output
        self.bind_input = self._binding.bind_ortvalue_input
        if self._is_on_gpu:  # there, binding copies the tensor, so it has to wait for each run
            self.bind_input = self._gpu_inputs.__setitem__

        self._inputs = [session.zeros(name, rows) for name in inputs]
        for name, array in zip(inputs, self._inputs, strict=True):
            self.bind_input(name, session.to_device(array))
        self._outputs = [session.zeros(name, rows) for name in outputs]
        for name, array in zip(outputs, self._outputs, strict=True):
            self.bind_output(name, session.to_device(array))

    def __call__(self, *values: ArrayLike) -> list[NDArray[Any]]:
        """The outputs, which the next call overwrites."""
        for array, value in zip(self._inputs, values, strict=True):
            array[...] = value
        if self._is_on_gpu:
            self._run_on_gpu()
        else:
            self._runtime.run_with_iobinding(self._binding)
        return self._outputs

    def _run_on_gpu(self) -> None:
        with _GPU_LOCK:
            for name, tensor in self._gpu_inputs.items():
                self._binding.bind_ortvalue_input(name, tensor)
            self._binding.synchronize_inputs()
            self._runtime.run_with_iobinding(self._binding)
