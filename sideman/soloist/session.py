"""ONNX Runtime sessions, set up for one small step at a time, with the same code on either device."""

import contextlib
import io
import os
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sideman.errors import SidemanError
from sideman.soloist.devices import Processor

try:
    import onnxruntime
except ImportError as error:
    if sys.platform == "win32" and not isinstance(error, ModuleNotFoundError):
        _cure = "install the latest Microsoft Visual C++ Redistributable (x64)"
    else:
        _cure = "install Sideman again"
    raise SidemanError(f"ONNX Runtime cannot be loaded ({error}): {_cure}") from error

DeviceTensor: TypeAlias = "onnxruntime.OrtValue"  # it stays on the session's processor
CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
ROWS = "rows"  # the name of a graph's one free dimension
NO_CUDA_GRAPH = -1  # the runtime's id for a run that is not to be recorded
_FATAL_ONLY = 4  # errors reach us as exceptions; the log would only repeat them
_COMPLAINTS = ("Failed to load", "EP Error")  # how its printed lines begin
_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(int32)": np.int32,
    "tensor(int64)": np.int64,
}
_LARGEST_TENSOR = 1 << 24  # elements of an input or output


def _session_options(threads: int) -> "onnxruntime.SessionOptions":
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between runs
    # A graph may name other files for its weights. Here they can never be found.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return options


def _providers(processor: Processor, cuda_graphs: bool) -> list[Any]:
    if processor != "cuda" or CUDA not in onnxruntime.get_available_providers():
        return [CPU]
    onnxruntime.preload_dlls()
    # TF32 keeps 10 bits of each product, so the GPU would play other notes.
    return [(CUDA, {"enable_cuda_graph": int(cuda_graphs), "use_tf32": 0}), CPU]


def reason_for(error: BaseException) -> str:
    """The first line of one of the runtime's messages, which can run to a page."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__


def _why_no_cuda(printed: str) -> str:
    """The runtime raises nothing, but prints what it could not load or start."""
    if CUDA not in onnxruntime.get_available_providers():
        return "this build of it is for the CPU alone"
    complaints = [line for line in printed.splitlines() if line.startswith(_COMPLAINTS)]
    return complaints[0] if complaints else "NVIDIA's libraries or driver do not suit it"


class Session:
    """One graph, loaded on one processor."""

    def __init__(
        self, graph: bytes, processor: Processor, threads: int = 1, cuda_graphs: bool = False
    ) -> None:
        """`cuda_graphs` allows runs to be recorded and replayed: see `BoundRun`."""
        onnxruntime.set_default_logger_severity(_FATAL_ONLY)
        printed = io.StringIO()
        try:
            with contextlib.redirect_stdout(printed):  # it prints its search for libraries
                self.runtime = onnxruntime.InferenceSession(
                    graph, _session_options(threads), _providers(processor, cuda_graphs)
                )
        except Exception as error:  # the runtime's exceptions share no narrower base
            raise SidemanError(f"cannot load the model: {reason_for(error)}") from error
        self.runtime._model_bytes = None  # kept only to load the graph again, which we never ask
        self.processor = processor
        self.provider = str(self.runtime.get_providers()[0])
        # Without NVIDIA's libraries the runtime still offers CUDA, then quietly uses the CPU.
        if processor == "cuda" and self.provider != CUDA:
            raise SidemanError(
                f"ONNX Runtime cannot start CUDA: {_why_no_cuda(printed.getvalue())}"
            )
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
        return onnxruntime.OrtValue.ortvalue_from_numpy(array, self.processor)


class BoundRun:
    """A run of a graph on a fixed number of rows, through buffers that are made and bound once.

    A call copies in the named `inputs` and gives back the named `outputs`. Any others stay on the
    device, and the caller binds them with `bind_input` and `bind_output`.
    """

    def __init__(
        self,
        session: Session,
        rows: int,
        inputs: Sequence[str],
        outputs: Sequence[str],
        cuda_graph_id: int = NO_CUDA_GRAPH,
    ) -> None:
        """With a `cuda_graph_id`, CUDA records the run's kernels and then launches them as one.

        Whatever is bound to such a run must then stay bound.
        """
        self._runtime = session.runtime
        self._binding = session.runtime.io_binding()
        self.bind_input = self._binding.bind_ortvalue_input
        self.bind_output = self._binding.bind_ortvalue_output

        self._inputs: list[NDArray[Any]] = []
        self._uploads: list[tuple[NDArray[Any], DeviceTensor]] = []
        for name in inputs:
            array = session.zeros(name, rows)
            tensor = session.to_device(array)
            self.bind_input(name, tensor)
            self._inputs.append(array)
            # On the CPU a tensor is the array's own memory, and nothing needs to be copied.
            if tensor.data_ptr() != array.ctypes.data:
                self._uploads.append((array, tensor))

        self._outputs: list[DeviceTensor] = []
        for name in outputs:
            tensor = session.to_device(session.zeros(name, rows))
            self.bind_output(name, tensor)
            self._outputs.append(tensor)

        self._options = onnxruntime.RunOptions()
        self._options.add_run_config_entry("gpu_graph_id", str(cuda_graph_id))

    def __call__(self, *values: ArrayLike) -> list[NDArray[Any]]:
        """The outputs, which the next call may overwrite."""
        for array, value in zip(self._inputs, values, strict=True):
            array[...] = value
        for array, tensor in self._uploads:
            tensor.update_inplace(array)
        self._binding.synchronize_inputs()
        self._runtime.run_with_iobinding(self._binding, self._options)
        return [tensor.numpy() for tensor in self._outputs]
