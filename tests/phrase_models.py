"""A tiny phrase model with random weights. It is exported once for each run of the tests."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from sideman.encoding.intent import SETTING_WIDTH
from sideman.export.bundling import export
from sideman.models.checkpoint import Checkpoint, Run
from sideman.models.families import build
from sideman.models.phrase.character import TRAITS
from sideman.models.recipe import PhraseShape, Recipe
from sideman.soloist.families import load_bundle

SHAPE = PhraseShape(width=16)
PASSAGES = 12


@cache
def tiny_network(seed=0):
    """It favours eighths and quarters, so that a bar holds several events."""
    torch.manual_seed(seed)
    network = build(SHAPE).eval()
    bank = {
        "traits": torch.rand(PASSAGES, TRAITS),
        "settings": torch.zeros(PASSAGES, SETTING_WIDTH),
        "paces": torch.rand(PASSAGES),
    }
    network.passages.load_state_dict(bank)
    with torch.no_grad():
        network.duration_out.bias[[11, 23]] += 6
    return network


def checkpoint_of(network):
    run = Run(recipe=Recipe(network=SHAPE), data=[], meters=[], inputs="")
    return Checkpoint(run, network.state_dict())


@cache
def tiny_bundle():
    with TemporaryDirectory() as folder:
        export(checkpoint_of(tiny_network()), Path(folder))
        return load_bundle(folder)
