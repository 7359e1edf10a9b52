from unittest.mock import Mock

import pytest
import torch
from helpers import soloist

import sideman
from sideman import SidemanError
from sideman.export.bundling import export, starting_point
from sideman.export.manifest import manifest_of
from sideman.export.parity import check_parity
from sideman.models import step_graphs
from sideman.models.checkpoint import Checkpoint, Run, load_checkpoint
from sideman.models.families import build
from sideman.models.recipe import LiveShape, PhraseShape, Practice, Recipe, TwinShape
from sideman.music.styles import STYLES
from sideman.soloist.families import load_bundle


def untrained(shape):
    torch.manual_seed(0)
    return Checkpoint(
        Run(recipe=Recipe(network=shape), data=[], meters=[], inputs=""), build(shape).state_dict()
    )


@pytest.mark.parametrize("style", STYLES)
def test_a_shipped_bundle_gives_back_a_network_that_agrees_with_it(style):
    run, weights = starting_point(style)
    assert check_parity(build(run.recipe.network, weights), soloist(style)) < 1e-3


def test_the_papers_networks_export_and_play(tmp_path):
    run, weights = checkpoint = untrained(TwinShape(flags="CNIB"))
    assert "within" in export(checkpoint, tmp_path)
    assert check_parity(build(run.recipe.network, weights), soloist(tmp_path)) < 1e-4
    assert len({each.midi for each in sideman.takes("C | F", 3, model=tmp_path)}) == 3
    sheet = sideman.solo("C | F", model=tmp_path, tension=0, choruses=4, seed=0).sheet
    assert sheet.notes and all(sheet.chord_at(note.onset).has(note.pitch) for note in sheet.notes)


def test_an_export_that_disagrees_with_pytorch_writes_nothing(tmp_path, monkeypatch):
    true_step = step_graphs.lstm_step
    monkeypatch.setattr(
        step_graphs,
        "lstm_step",
        lambda lstm, signal, state: true_step(lstm, signal, [row * 0.9 for row in state]),
    )
    with pytest.raises(SidemanError, match="ONNX and PyTorch disagree"):
        export(untrained(LiveShape(width=16)), tmp_path / "bundle")
    assert not (tmp_path / "bundle").exists()


def test_a_parents_graphs_are_given_the_new_weights_without_tracing(tmp_path, monkeypatch):
    monkeypatch.delattr("sideman.export.bundling.trace")
    run, weights = starting_point("jazz")
    tuned = {
        name: weight * 0.9 if weight.is_floating_point() else weight
        for name, weight in weights.items()
    }
    export(Checkpoint(run, tuned), tmp_path, like=load_bundle("jazz"))
    torch.testing.assert_close(starting_point(str(tmp_path)).tensors, tuned)


def test_a_network_is_traced_if_the_parents_graphs_do_not_suit_it(tmp_path, monkeypatch):
    monkeypatch.setattr("sideman.export.bundling.trace", Mock(side_effect=InterruptedError))
    with pytest.raises(InterruptedError):
        export(untrained(LiveShape(width=16)), tmp_path, like=load_bundle("jazz"))


def test_a_file_that_is_not_a_checkpoint_is_named(tmp_path):
    (path := tmp_path / "model.pt").write_bytes(b"a pickle, perhaps")
    with pytest.raises(SidemanError, match=r"model\.pt is not a Sideman checkpoint"):
        load_checkpoint(path)


@pytest.mark.parametrize(("practice", "trust"), [(None, 0), (Practice(events=1), 0.5)])
def test_any_phrase_model_looks_ahead_but_only_a_practised_one_trusts_its_critic(
    practice, trust, tmp_path, monkeypatch
):
    (defaults := tmp_path / "defaults.toml").write_text(
        "[folk]\ncontrols = {}\nphrase = { controls = {}, sampling = { rollouts = 4, trust = 0.5 } }"
    )
    monkeypatch.setattr("sideman.export.manifest._STYLE_DEFAULTS", defaults)
    recipe = Recipe(network=PhraseShape(), practice=practice)
    sampling = manifest_of(Run(recipe=recipe, data=[], meters=[], inputs="")).sampling
    assert (sampling.rollouts, sampling.trust) == (4, trust)
