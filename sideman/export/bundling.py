"""Making a bundle from a checkpoint, and a checkpoint from a bundle."""

import logging
import warnings
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper

from sideman.corpus.rebar import REBARRED_METERS
from sideman.errors import SidemanError
from sideman.export.parity import check_parity
from sideman.export.steps import Graph, graphs_of
from sideman.files import read_toml
from sideman.models.checkpoint import BEST, Checkpoint, Run, load_checkpoint
from sideman.models.families import build
from sideman.soloist.bundle import Bundle, Manifest, bundle_path, load_bundle
from sideman.soloist.controls import CONTROLS
from sideman.soloist.families import SOLOISTS, load_soloist

_OPSET, _IR_VERSION = 18, 10  # within what the last runtime for Intel Macs can load
_SHARED = ("data", "meters", "feel")  # fields of a run that the manifest states itself


def export(checkpoint: Checkpoint, folder: Path) -> float:
    """Write a bundle, if it agrees with PyTorch. Gives the largest difference in any logit."""
    network = build(checkpoint.run.recipe.network, checkpoint.tensors).eval()
    graphs = {name: _serialise(graph) for name, graph in graphs_of(network).items()}
    bundle = Bundle(folder.name, manifest_of(checkpoint.run), graphs)
    worst = check_parity(network, load_soloist(bundle, "cpu"))
    bundle.save(folder)
    return worst


def manifest_of(run: Run) -> Manifest:
    family, style = run.recipe.network.family, run.recipe.style
    temperament: dict[str, dict[str, object]] = {
        "controls": {},
        "sampling": {},
    }  # the paper's networks sample as it did
    if family == "live":
        temperament = read_toml(Path(__file__).with_name("temperaments.toml"))[style]
        for name, value in run.habits.items():
            temperament["controls" if name in CONTROLS else "sampling"][name] = value
    values = {
        "family": family,
        "style": style,
        "vocabulary": SOLOISTS[family].vocabulary,
        "licence": " AND ".join(sorted({data.licence for data in run.data})),
        "training": run.model_dump(exclude=set(_SHARED)),
        **run.model_dump(include=set(_SHARED)),
        "meters": list(dict.fromkeys(run.meters + REBARRED_METERS * bool(run.recipe.rebar))),
        **temperament,
    }
    return Manifest.checked(values, "the manifest")


def _serialise(graph: Graph) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            graph.module,
            tuple(graph.inputs.values()),
            input_names=list(graph.inputs),
            output_names=list(graph.outputs),
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    model.ir_version = _IR_VERSION
    # The exporter's notes hold stack traces, with paths on the trainer's machine.
    body = model.graph
    for part in (body, *body.node, *body.input, *body.output, *body.value_info, *body.initializer):
        del part.metadata_props[:]
    serialised: bytes = model.SerializeToString()
    return serialised


def starting_point(name: str) -> Checkpoint:
    """Weights to train on from: a checkpoint, a run's folder, a shipped style or a live bundle."""
    path = bundle_path(name)
    if path.is_file() or (path / BEST).exists():
        return load_checkpoint(path)
    _, manifest, graphs = load_bundle(name)
    if manifest.family != "live":
        raise SidemanError(f"{name} is not a live model: start from its checkpoint instead")
    run = Run.checked(manifest.training | manifest.model_dump(include=set(_SHARED)), name)
    wanted = {f"network.{key}": key for key in build(run.recipe.network).state_dict()}
    weights = {
        wanted[tensor.name]: torch.tensor(numpy_helper.to_array(tensor))
        for graph in graphs.values()
        for tensor in onnx.load_model_from_string(graph).graph.initializer
        if tensor.name in wanted and tensor.data_location != onnx.TensorProto.EXTERNAL
    }
    return Checkpoint(run, weights)
