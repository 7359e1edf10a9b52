"""Finding a GPU: an NVIDIA card through CUDA, or any card through WebGPU."""

import ctypes
import os
import sys
from functools import cache
from typing import Any, NamedTuple

from sideman.errors import SidemanError
from sideman.soloist.devices import Gpu
from sideman.soloist.runtime import CUDA, WEBGPU, onnxruntime, reason_for

GPU_NAMES: dict[Gpu, str] = {"cuda": "CUDA", "webgpu": "WebGPU"}
_NVIDIA_DRIVER = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"
_VULKAN_LOADER = "libvulkan.so.1"


class Adapter(NamedTuple):
    """A GPU that is there. Whether it can run a model is known only once one is tried."""

    name: str
    is_software: bool = False  # a driver that imitates a GPU on the CPU


def find_adapter(gpu: Gpu) -> Adapter:
    """Raises the reason if there is none. It does not start the GPU."""
    if gpu == "cuda":
        if not has_nvidia_driver():
            raise SidemanError("no NVIDIA driver")
        if CUDA not in onnxruntime.get_available_providers():
            raise SidemanError("this build of ONNX Runtime is for the CPU alone")
        return Adapter("an NVIDIA card")
    hardware = webgpu_device().device
    if hardware.type == onnxruntime.OrtHardwareDeviceType.CPU:
        return Adapter("a software driver", is_software=True)
    return Adapter(hardware.metadata.get("Description") or hardware.vendor or "a graphics card")


def has_nvidia_driver() -> bool:
    return _can_load(_NVIDIA_DRIVER)


@cache
def webgpu_device() -> Any:
    """The device to give to a session. The provider takes one, and then picks the fastest card."""
    _register_webgpu()
    devices = [each for each in onnxruntime.get_ep_devices() if each.ep_name == WEBGPU]
    if not devices:
        raise SidemanError("no graphics card")
    if sys.platform == "linux" and not _can_load(_VULKAN_LOADER):
        raise SidemanError(f"no Vulkan library, {_VULKAN_LOADER}")
    return devices[0]


@cache
def _register_webgpu() -> None:
    try:
        import onnxruntime_ep_webgpu as plugin
    except ImportError:
        raise SidemanError("onnxruntime-ep-webgpu is not installed") from None
    try:
        onnxruntime.register_execution_provider_library(WEBGPU, plugin.get_library_path())
    except Exception as error:  # the runtime's exceptions share no narrower base
        raise SidemanError(reason_for(error)) from error


def _can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
