import copy

import pytest
import torch

from sideman.models.optimiser import Optimiser


@pytest.mark.parametrize("amsgrad", [False, True])
def test_it_takes_the_same_steps_as_pytorchs_class_and_keeps_the_same_state(amsgrad):
    torch.manual_seed(0)
    ours = torch.nn.Linear(5, 3)
    theirs = copy.deepcopy(ours)
    optimiser = Optimiser(ours.parameters(), weight_decay=0.3, amsgrad=amsgrad)
    reference = torch.optim.AdamW(
        theirs.parameters(), lr=0.01, weight_decay=0.3, amsgrad=amsgrad, fused=True
    )
    for inputs in torch.randn(4, 8, 5):
        reference.zero_grad()
        for network in (ours, theirs):
            network(inputs).square().mean().backward()
        optimiser.step(0.01)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=0)
    torch.testing.assert_close(optimiser.states, reference.state_dict()["state"], rtol=0, atol=0)
