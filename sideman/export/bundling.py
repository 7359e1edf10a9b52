"""Making a bundle from a checkpoint, and a checkpoint from a bundle."""

import logging
import warnings
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper

from sideman.corpus.rebar import REBARRED_METERS
from sideman.errors import SidemanError
from sideman.export.gpt_graph import gpt_model
from sideman.export.parity import EVENTS, check_decoder, check_parity
from sideman.export.steps import Graph, graphs_of
from sideman.files import read_toml
from sideman.models.checkpoint import BEST, Checkpoint, Run, load_checkpoint
from sideman.models.families import build
from sideman.models.gpt import GptModel
from sideman.models.recipe import GptShape
from sideman.soloist.bundle import (
    GPU_DECODER,
    GRAPHS,
    LARGE,
    Bundle,
    Manifest,
    bundle_path,
    load_bundle,
)
from sideman.soloist.controls import CONTROLS
from sideman.soloist.families import load_soloist
from sideman.soloist.recurrent import LiveSoloist, RecurrentSoloist, TwinSoloist
from sideman.soloist.session import ROWS

_OPSET, _IR_VERSION = 18, 10  # within what the last runtime for Intel Macs can load
_SHARED = ("data", "meters", "feel")  # fields of a run that the manifest states itself


def export(checkpoint: Checkpoint, folder: Path, precision: str | None = None) -> str:
    """Write a bundle, if it agrees with PyTorch, and say how well it does."""
    recipe, manifest = checkpoint.run.recipe, manifest_of(checkpoint.run)
    network, precision = (
        build(recipe.network, checkpoint.tensors).eval(),
        precision or recipe.precision,
    )
    if isinstance(network, GptModel):
        graphs = {"decoder": _serialise(gpt_model(network, precision, _OPSET))}
        verdict = check_decoder(network, graphs["decoder"], precision)
        if len(graphs["decoder"]) > LARGE:
            graphs[GPU_DECODER] = _serialise(gpt_model(network, "fp16", _OPSET))
            verdict += f"; {check_decoder(network, graphs[GPU_DECODER], 'fp16')}"
    elif precision != "fp32":
        raise SidemanError(f"only GPT-2 can be exported as {precision}")
    else:
        graphs = {name: _serialise(_traced(graph)) for name, graph in graphs_of(network).items()}
        soloist = load_soloist(Bundle(folder.name, manifest, graphs), "cpu")
        assert isinstance(soloist, RecurrentSoloist)
        worst = check_parity(network, soloist)
        verdict = f"ONNX is within {worst:.1e} of PyTorch over {EVENTS} events"
    Bundle(folder.name, manifest, graphs).save(folder)
    return verdict


def manifest_of(run: Run) -> Manifest:
    shape, style = run.recipe.network, run.recipe.style
    temperament: dict[str, dict[str, object]] = {"controls": {}, "sampling": {}}
    if isinstance(shape, GptShape):
        vocabulary = {token: number for number, token in enumerate(shape.tokens)}
    else:
        vocabulary = (LiveSoloist if shape.family == "live" else TwinSoloist).vocabulary
    if shape.family != "twin":  # the conditioning paper's networks sample as it did
        temperament = read_toml(Path(__file__).with_name("temperaments.toml"))[style]
        for name, value in run.habits.items():
            temperament["controls" if name in CONTROLS else "sampling"][name] = value
    values = {
        "family": shape.family,
        "style": style,
        "vocabulary": vocabulary,
        "licence": " AND ".join(sorted({data.licence for data in run.data})),
        "training": run.model_dump(exclude=set(_SHARED)),
        **run.model_dump(include=set(_SHARED)),
        "meters": list(dict.fromkeys(run.meters + REBARRED_METERS * bool(run.recipe.rebar))),
        **temperament,
    }
    return Manifest.checked(values, "the manifest")


def _traced(graph: Graph) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            graph.module,
            tuple(graph.inputs.values()),
            input_names=list(graph.inputs),
            output_names=list(graph.outputs),
            dynamic_shapes=[{0: ROWS}] * len(graph.inputs),
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    return program.model_proto


def _serialise(model: onnx.ModelProto) -> bytes:
    model.ir_version = _IR_VERSION
    # The exporter's notes hold stack traces, with paths on the trainer's machine.
    body = model.graph
    for part in (body, *body.node, *body.input, *body.output, *body.value_info, *body.initializer):
        del part.metadata_props[:]
    serialised: bytes = model.SerializeToString()
    return serialised


def starting_point(name: str) -> Checkpoint:
    """Weights to train on from: a checkpoint, a run's folder, a shipped style or a bundle."""
    path = bundle_path(name)
    if path.is_file() or (path / BEST).exists():
        return load_checkpoint(path)
    _, manifest, graphs = load_bundle(name)
    run = Run.checked(manifest.training | manifest.model_dump(include=set(_SHARED)), name)
    stored = {
        tensor.name: tensor
        for graph in GRAPHS[manifest.family]
        for tensor in onnx.load_model_from_string(graphs[graph]).graph.initializer
        if tensor.data_location != onnx.TensorProto.EXTERNAL
    }
    network = build(run.recipe.network)
    for key, parameter in network.named_parameters():
        if manifest.family == "twin" or f"network.{key}" not in stored:
            raise SidemanError(f"{name} does not hold whole weights: start from its checkpoint")
        parameter.data = torch.tensor(numpy_helper.to_array(stored[f"network.{key}"]))
    return Checkpoint(run, network.state_dict())
