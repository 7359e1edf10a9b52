import subprocess
import sys

import pytest
import torch
from helpers import refusal, run

import sideman
from sideman import SidemanError
from sideman.corpus.dataset import load_dataset
from sideman.models.checkpoint import LATEST, load_checkpoint
from sideman.models.dropout import Dropout
from sideman.models.recipe import LiveShape, Recipe, TwinShape
from sideman.models.train import train
from sideman.models.twin import TwinModel

TINY = Recipe(network=LiveShape(width=16), events=12_288, check_every=2048, window=32, batch=8)


@pytest.fixture(scope="module")
def data(book):
    return [load_dataset(str(book))]


def same_checkpoint(first, second):
    return first.run == second.run and all(
        torch.equal(first.tensors[name], each) for name, each in second.tensors.items()
    )


@pytest.mark.parametrize("network", [TINY.network, TwinShape(flags="CB")])
def test_a_run_that_is_killed_and_resumed_is_the_same_run(network, data, tmp_path):
    def kill(events, check):
        if events == 5120:
            raise KeyboardInterrupt

    recipe = TINY.model_copy(update={"network": network, "events": 8192})
    whole = train(recipe, data, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(recipe, data, tmp_path / "killed", progress=kill)
    assert load_checkpoint(tmp_path / "killed" / LATEST).run.curve[-1].events == 4096
    assert same_checkpoint(train(recipe, data, tmp_path / "killed"), whole)
    assert same_checkpoint(load_checkpoint(tmp_path / "killed"), whole)
    assert sum(whole.run.kept.values()) < sum(whole.run.curve[0].validation.values()) - 1


def test_a_folder_with_another_run_is_left_alone(data, tmp_path):
    first = train(TINY, data, tmp_path)
    with pytest.raises(SidemanError, match="another recipe or other data"):
        train(TINY.model_copy(update={"seed": 1}), data, tmp_path)
    assert same_checkpoint(load_checkpoint(tmp_path), first)


def test_training_stops_when_validation_does_and_keeps_the_best(data, tmp_path):
    reckless = TINY.model_copy(
        update={"learning_rate": 0.5, "anneal": False, "patience": 2, "events": 10**6}
    )
    run = train(reckless, data, tmp_path).run
    assert len(run.curve) < 30
    assert run.kept == run.curve[-3].validation


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.25), torch.ones(1001, 99)
    assert (dropout(ones) == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropout(ones).mean() == pytest.approx(1, abs=0.01) and dropout.eval()(ones) is ones


def test_the_twin_networks_have_the_papers_sizes():
    network = TwinModel(TwinShape())
    assert round(sum(each.numel() for each in network.parameters()), -4) == 2_230_000
    pitch = network["pitch"]
    embeddings = [pitch.inputs[name].weight.shape for name in ("pitch", "duration", "position")]
    assert embeddings == [(89, 8), (19, 4), (96, 8)]
    assert (pitch.encoder[0].in_features, network["duration"].decoder[-1].out_features) == (36, 19)
    assert list(TwinModel(TwinShape(flags=""))["duration"].inputs) == ["duration"]


def test_ones_own_tunes_become_a_playable_style_that_predicts_them_better(book, tmp_path):
    trained = sideman.train(tmp_path / "mine", data=[book], start="jazz", events=40_000)
    assert sum(trained.after.values()) < sum(trained.before.validation.values()) - 0.2
    made = sideman.solo("G | C | D | G", model=tmp_path / "mine", tension=0)
    assert all(made.sheet.chord_at(note.onset).has(note.pitch) for note in made.sheet.notes)
    manifest = made.controls.soloist.manifest
    assert made.controls.values.high < 89  # as in the tunes, where jazz goes up to there
    assert manifest.sampling.rollouts > 1  # a build needs no critic
    assert [data.name for data in manifest.data] == ["weimar", "pop909", "book"]


def test_the_same_command_trains_on_two_processes(book, tmp_path):
    (recipe := tmp_path / "tiny.toml").write_text(
        'events = 16384\ncheck_every = 8192\n[network]\nfamily = "live"\nwidth = 16'
    )
    launch = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        "2",
    ]
    launch += ["--main_process_ip", "127.0.0.1"]  # with no GPU, the two processes share the CPU
    command = [*launch, "-m", "sideman", "train", recipe, "--data", book, "-o", tmp_path / "run"]
    subprocess.run(command, check=True, timeout=200, capture_output=True)
    curve = load_checkpoint(tmp_path / "run").run.curve
    assert [check.events for check in curve] == [0, 8192, 16384]
    assert sideman.solo("C", model=tmp_path / "run").sheet.notes


def test_a_mistaken_recipe_is_named(tmp_path):
    (recipe := tmp_path / "bad.toml").write_text("evnets = 5")
    assert "bad.toml: evnets" in refusal(run("train", recipe, "-o", tmp_path / "run"))
