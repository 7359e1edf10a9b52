"""ONNX Runtime sessions, set up for one small step at a time, with the same code on either device."""

import contextlib
import io
import os
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike, NDArray

from sideman.errors import SidemanError

Processor = Literal["cpu", "cuda"]
Device = Literal["auto", "cpu", "cuda"]
Held: TypeAlias = "onnxruntime.OrtValue"  # a tensor that stays on the device
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
ROWS = "rows"  # the name of a graph's one free dimension
_FATAL_ONLY = 4  # errors reach us as exceptions; the log would only repeat them
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(int64)": np.int64}
_LARGEST_TENSOR = 1 << 24  # elements of an input or output


class Session:
    def __init__(
        self,
        graph: bytes,
        processor: Processor,
        threads: int = 1,
        replays: bool = False,
    ) -> None:
        """`replays` allows CUDA graphs."""
        onnxruntime.set_default_logger_severity(_FATAL_ONLY)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.add_session_config_entry("session.force_spinning_stop", "1")  # between runs
        # A graph may name other files for its weights. Here they can never be found.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
        providers: list[Any] = [CPU]
        try:
            with contextlib.redirect_stdout(io.StringIO()):  # it prints its search for libraries
                if processor == "cuda" and CUDA in onnxruntime.get_available_providers():
                    onnxruntime.preload_dlls()
                    # TF32 keeps 10 bits of each product, so the GPU would play other notes.
                    providers.insert(0, (CUDA, {"enable_cuda_graph": int(replays), "use_tf32": 0}))
                self.runtime = onnxruntime.InferenceSession(graph, options, providers)
        except Exception as error:  # the runtime's exceptions share no narrower base
            reason = str(error).strip().splitlines()[0]
            raise SidemanError(f"cannot load the model: {reason}") from error
        self.runtime._model_bytes = None  # kept only to load the graph again, which we never ask
        self.processor, self.provider = processor, str(self.runtime.get_providers()[0])
        # Without NVIDIA's libraries the runtime still offers CUDA, then quietly uses the CPU.
        if processor == "cuda" and self.provider != CUDA:
            raise SidemanError("ONNX Runtime cannot start CUDA")
        self.inputs = {each.name: each for each in self.runtime.get_inputs()}
        self.outputs = {each.name: each for each in self.runtime.get_outputs()}

    def zeros(self, name: str, rows: int = 1) -> NDArray[Any]:
        """A blank of one of the graph's inputs or outputs."""
        tensor = self.inputs.get(name) or self.outputs[name]
        shape = [size if isinstance(size, int) else rows for size in tensor.shape]
        if np.prod(shape, dtype=float) > _LARGEST_TENSOR:
            raise SidemanError(f"the model's {name!r} is too large")
        return np.zeros(shape, _TYPES[tensor.type])

    def hold(self, array: NDArray[Any]) -> Held:
        return onnxruntime.OrtValue.ortvalue_from_numpy(array, self.processor)


class Call:
    """A run of a graph on so many rows, through buffers that are made and bound once."""

    def __init__(
        self,
        session: Session,
        rows: int,
        fed: Sequence[str],
        fetched: Sequence[str],
        replay: int = -1,
    ) -> None:
        """With a `replay` number, CUDA records the run's kernels and then launches them as one.

        Whatever is bound to such a call must then stay bound.
        """
        self._runtime, self._binding = session.runtime, session.runtime.io_binding()
        self.give = self._binding.bind_ortvalue_input
        self.keep = self._binding.bind_ortvalue_output
        blanks = {name: session.zeros(name, rows) for name in (*fed, *fetched)}
        buffers = {name: session.hold(blank) for name, blank in blanks.items()}
        for name, buffer in buffers.items():
            (self.give if name in fed else self.keep)(name, buffer)
        self._fed = [(buffers[name], blanks[name]) for name in fed]
        self._fetched = [buffers[name] for name in fetched]
        self._options = onnxruntime.RunOptions()
        self._options.add_run_config_entry("gpu_graph_id", str(replay))

    def __call__(self, *values: ArrayLike) -> list[NDArray[Any]]:
        """What is fetched may be overwritten by the next call."""
        for (buffer, staged), value in zip(self._fed, values, strict=True):
            staged[...] = value
            buffer.update_inplace(staged)
        self._binding.synchronize_inputs()
        self._runtime.run_with_iobinding(self._binding, self._options)
        return [buffer.numpy() for buffer in self._fetched]
