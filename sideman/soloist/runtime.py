"""ONNX Runtime itself: loading it, keeping it quiet, and making its messages readable."""

import re
import sys

from sideman.errors import SidemanError

try:
    import onnxruntime
except ImportError as error:
    if sys.platform == "win32" and not isinstance(error, ModuleNotFoundError):
        _cure = "install the latest Microsoft Visual C++ Redistributable (x64)"
    else:
        _cure = "install Sideman again"
    raise SidemanError(f"ONNX Runtime cannot be loaded ({error}): {_cure}") from error

__all__ = ["CPU", "CUDA", "FATAL_ONLY", "WEBGPU", "onnxruntime", "reason_for"]

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
WEBGPU = "WebGpuExecutionProvider"
FATAL_ONLY = 4  # errors reach us as exceptions; the log would only repeat them
_FAILED_CHECK = re.compile(r".* was false\. (?=\S)")  # the C++ source that comes before a reason

onnxruntime.set_default_logger_severity(FATAL_ONLY)


def reason_for(error: BaseException) -> str:
    """The first line of one of the runtime's messages, which can run to a page."""
    lines = str(error).strip().splitlines()
    return _FAILED_CHECK.sub("", lines[0]) if lines else type(error).__name__
