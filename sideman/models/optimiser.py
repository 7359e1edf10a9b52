"""AdamW through PyTorch's functional form. Its class imports the compiler, which takes a second."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

_BETAS = (0.9, 0.999)
_EPSILON = 1e-8


class Optimiser:
    def __init__(
        self, parameters: Iterable[nn.Parameter], weight_decay: float, amsgrad: bool
    ) -> None:
        self._parameters = list(parameters)
        self._weight_decay, self._amsgrad = weight_decay, amsgrad
        # By each parameter's index. The tensors have the names that PyTorch's class gives them.
        self.states: dict[int, dict[str, Tensor]] = {}

    def restore(self, index: int, state: dict[str, Tensor]) -> None:
        device = self._parameters[index].device
        self.states[index] = {name: tensor.to(device) for name, tensor in state.items()}

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Move each parameter that has a gradient, and then drop the gradients."""
        parameters: list[Tensor] = []
        gradients, states = [], []
        for index, parameter in enumerate(self._parameters):
            if parameter.grad is not None:
                parameters.append(parameter)
                gradients.append(parameter.grad)
                states.append(self.states.get(index) or self._first_state(index))
                parameter.grad = None
        adamw(
            parameters,
            gradients,
            [state["exp_avg"] for state in states],
            [state["exp_avg_sq"] for state in states],
            [state["max_exp_avg_sq"] for state in states if self._amsgrad],
            [state["step"] for state in states],
            fused=True,
            amsgrad=self._amsgrad,
            beta1=_BETAS[0],
            beta2=_BETAS[1],
            lr=learning_rate,
            weight_decay=self._weight_decay,
            eps=_EPSILON,
            maximize=False,
        )

    def _first_state(self, index: int) -> dict[str, Tensor]:
        parameter = self._parameters[index]
        names = ["exp_avg", "exp_avg_sq"]
        if self._amsgrad:
            names.append("max_exp_avg_sq")
        state = {name: torch.zeros_like(parameter) for name in names}
        self.states[index] = state | {"step": torch.zeros((), device=parameter.device)}
        return self.states[index]
