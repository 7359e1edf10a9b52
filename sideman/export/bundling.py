"""Making a bundle from a checkpoint, and a checkpoint from a bundle."""

from pathlib import Path
from typing import cast

import onnx
import torch
from onnx import numpy_helper

from sideman.errors import SidemanError
from sideman.export.characters import characters_model
from sideman.export.gpt_graph import gpt_model
from sideman.export.manifest import manifest_of, run_of
from sideman.export.onnx_files import WEIGHT_PREFIX, serialise, trace, with_weights
from sideman.export.parity import EVENTS, check_decoder, check_parity
from sideman.export.replacing import check_bundle_folder
from sideman.models.checkpoint import BEST, Checkpoint, load_checkpoint
from sideman.models.families import Network, Recurrent, build, family_of
from sideman.models.gpt import GptModel
from sideman.models.phrase.network import PhraseModel
from sideman.soloist.bundle import GPU_DECODER, LARGE, Bundle, Manifest, bundle_path
from sideman.soloist.families import load_bundle, load_soloist


def export(
    checkpoint: Checkpoint,
    folder: Path,
    precision: str | None = None,
    force: bool = False,
    like: Bundle | None = None,
) -> str:
    """Write a bundle if it agrees with PyTorch, and give a sentence on how closely it does.

    The graphs of `like` are given the new weights, which is far quicker than tracing them again.
    """
    recipe = checkpoint.run.recipe
    family = family_of(recipe.network)
    precision = precision or recipe.precision
    if precision not in family.precisions:
        raise SidemanError(f"only GPT-2 can be exported as {precision}")
    check_bundle_folder(folder, force)
    network = build(recipe.network, checkpoint.tensors).eval()
    manifest = manifest_of(checkpoint.run)
    if (
        like
        and family.step_graphs
        and (reused := _reused(like, cast(Recurrent, network), manifest))
    ):
        graphs, agreement = reused
    elif family.step_graphs:
        steps = family.step_graphs(network)
        graphs = {name: serialise(trace(step)) for name, step in steps.items()}
        graphs |= _bank_of(network)
        agreement = _check_steps(cast(Recurrent, network), Bundle(folder.name, manifest, graphs))
    else:
        graphs, agreement = _checked_decoders(cast(GptModel, network), precision)
    Bundle(folder.name, manifest, graphs).save(folder)
    return agreement


def _reused(
    like: Bundle, network: Recurrent, manifest: Manifest
) -> tuple[dict[str, bytes], str] | None:
    """None if they then disagree with the network, as when they hold tables made from old weights."""
    graphs = {name: with_weights(graph, network) for name, graph in like.graphs.items()}
    graphs |= _bank_of(network)
    try:
        return graphs, _check_steps(network, Bundle(like.name, manifest, graphs))
    except SidemanError:
        return None


def _bank_of(network: Network) -> dict[str, bytes]:
    if not isinstance(network, PhraseModel):
        return {}
    return {"characters": serialise(characters_model(network))}


def _check_steps(network: Recurrent, bundle: Bundle) -> str:
    largest_gap = check_parity(network, load_soloist(bundle, "cpu"))
    return f"ONNX is within {largest_gap:.1e} of PyTorch over {EVENTS} events"


def _checked_decoders(network: GptModel, precision: str) -> tuple[dict[str, bytes], str]:
    """The decoder for the CPU and, if that is large, one in fp16 for a GPU."""
    decoder = serialise(gpt_model(network, precision))
    agreement = check_decoder(network, decoder, precision)
    if len(decoder) <= LARGE:
        return {"decoder": decoder}, agreement
    gpu_decoder = serialise(gpt_model(network, "fp16"))
    gpu_agreement = check_decoder(network, gpu_decoder, "fp16")
    return {"decoder": decoder, GPU_DECODER: gpu_decoder}, f"{agreement}; {gpu_agreement}"


def starting_point(name: str) -> Checkpoint:
    """The weights to go on training from: a checkpoint, a run's folder, a style or a bundle."""
    path = bundle_path(name)
    if path.is_file() or (path / BEST).exists():
        return load_checkpoint(path)
    bundle = load_bundle(name)
    run = run_of(bundle.manifest, name)
    family = family_of(run.recipe.network)
    stored = _stored_weights(bundle) if family.trains_from_bundle else {}
    network = build(run.recipe.network)
    weights = {}
    parameters = dict(network.named_parameters())
    for key in network.state_dict():
        if tensor := stored.get(WEIGHT_PREFIX + key):
            weights[key] = torch.tensor(numpy_helper.to_array(tensor))
        elif key in parameters:
            raise SidemanError(f"{name} does not hold whole weights: start from its checkpoint")
    # Through the network, so that a weight that is tied to another gets its value too.
    network.load_state_dict(weights, strict=False)
    return Checkpoint(run, network.state_dict())


def _stored_weights(bundle: Bundle) -> dict[str, onnx.TensorProto]:
    """The tensors in a bundle's graphs, but for the rounded copies that are there for a GPU."""
    graphs = [graph for name, graph in bundle.graphs.items() if name != GPU_DECODER]
    return {
        tensor.name: tensor
        for graph in graphs
        for tensor in onnx.load_model_from_string(graph).graph.initializer
        if tensor.data_location != onnx.TensorProto.EXTERNAL  # it would be read from another file
    }
