"""Where training runs, and saying so."""

import copy
import logging
import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from sideman.soloist.gpus import has_nvidia_driver
from sideman.soloist.runtime import reason_for

_AGREEMENT = 0.01  # the relative difference that is allowed between a GPU's trial and the CPU's


def describe_device() -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    if torch.backends.mps.is_available():
        return "Apple's GPU"
    if has_nvidia_driver():
        return "the CPU, since this PyTorch cannot use the NVIDIA card (see docs/install.md)"
    return "the CPU"


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def passes_trial(device: str, network: nn.Module, batch: Mapping[str, Tensor]) -> bool:
    """Apple's GPU lacks some of PyTorch's operations, so a copy of the network is tried on it."""
    try:
        on_device = _trial(device, network, batch)
    except (RuntimeError, TypeError) as error:
        problem = reason_for(error)
    else:
        pairs = zip(_trial("cpu", network, batch), on_device, strict=True)
        if all(math.isclose(expected, found, rel_tol=_AGREEMENT) for expected, found in pairs):
            return True
        problem = "its results differ from the CPU's"
    logging.getLogger(__name__).warning("training on the CPU, since the GPU failed: %s", problem)
    return False


def _trial(device: str, network: nn.Module, batch: Mapping[str, Tensor]) -> tuple[float, float]:
    """The loss and the size of its gradient, with no dropout; then a whole step must run too."""
    network = copy.deepcopy(network).to(device)
    tensors = {name: tensor.to(device) for name, tensor in batch.items()}

    def learn() -> Tensor:
        loss = torch.stack([each.mean() for each in network(tensors).values()]).sum()
        loss.backward()
        return loss

    network.eval()
    loss = learn().item()
    gradient = nn.utils.clip_grad_norm_(network.parameters(), math.inf).item()
    network.train()
    learn()
    torch.optim.AdamW(network.parameters(), fused=True).step()
    return loss, gradient
