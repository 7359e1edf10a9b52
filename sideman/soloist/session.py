"""ONNX Runtime sessions, set up for one small step at a time."""

import contextlib
import io
import os
from typing import Literal

import onnxruntime

from sideman.errors import SidemanError

Device = Literal["auto", "cpu", "cuda"]
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_FATAL_ONLY = 4  # errors reach us as exceptions; the log would only repeat them


def open_session(graph: bytes, device: Device) -> onnxruntime.InferenceSession:
    """`auto` means the CPU: a step takes less time there than a round trip to a GPU."""
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # no pool to wake, or to spin
    # A graph may name other files for its weights. Here they can never be found.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    wants_gpu = device == "cuda" and CUDA in onnxruntime.get_available_providers()
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints its search for libraries
            if wants_gpu and hasattr(onnxruntime, "preload_dlls"):
                onnxruntime.preload_dlls()
            session = onnxruntime.InferenceSession(
                graph, options, [CUDA, CPU] if wants_gpu else [CPU]
            )
    except Exception as error:  # the runtime's exceptions share no narrower base
        raise SidemanError(
            f"cannot load the model: {str(error).strip().splitlines()[0]}"
        ) from error
    # Without NVIDIA's libraries the runtime still offers CUDA, then quietly uses the CPU.
    if device == "cuda" and CUDA not in session.get_providers():
        raise SidemanError(
            "--device cuda: no working CUDA GPU. It needs an NVIDIA card, its driver and "
            "Sideman's `cuda` extra; or use --device cpu"
        )
    return session
