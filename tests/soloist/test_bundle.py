import hashlib
import json
import shutil
from typing import get_args

import numpy as np
import onnx
import pytest

from sideman import SidemanError
from sideman.encoding.abc_words import every_word
from sideman.models.recipe import Recipe, load_recipe
from sideman.music.styles import SHIPPED_STYLES
from sideman.soloist.bundle import SHIPPED, FamilyName
from sideman.soloist.families import FAMILIES, load_bundle, load_soloist


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(SHIPPED / "folk", tmp_path / "mine")


def edit(bundle, **changes):
    path = bundle / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def replace_core(bundle, graph):
    (bundle / "core.onnx").write_bytes(graph)
    edit(
        bundle,
        digests=load_bundle("folk").manifest.digests | {"core": hashlib.sha256(graph).hexdigest()},
    )


@pytest.mark.parametrize("style", SHIPPED_STYLES)
def test_a_shipped_style_is_small_portable_and_made_by_its_recipe(style):
    _, manifest, graphs = load_bundle(style)
    assert sum(path.stat().st_size for path in (SHIPPED / style).iterdir()) < 5_000_000
    made_by = Recipe.checked(manifest.training["recipe"], style).model_dump()
    recipe = load_recipe(style).model_dump()
    if style == "abc":
        recipe["network"] |= {"tokens": every_word(), "context": recipe["window"]}
    assert made_by == recipe
    assert (
        ("GPL" in manifest.licence)
        == ("nottingham" in [data.name for data in manifest.data])
        == (style in ("folk", "abc"))
    )
    for graph in graphs.values():
        model = onnx.load_model_from_string(graph)
        assert model.ir_version <= 10 and model.opset_import[0].version <= 18
        assert not any(node.metadata_props for node in model.graph.node)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda bundle: edit(bundle, format=3), "format 3, newer than this Sideman's 2"),
        (lambda bundle: edit(bundle, family="gpt9"), "family"),
        (lambda bundle: edit(bundle, controls={"low": 500}), "low must be from"),
        (lambda bundle: edit(bundle, vocabulary={"pitch": 3}), "made for other inputs"),
        (lambda bundle: (bundle / "manifest.json").write_text("[1"), "not a manifest"),
        (lambda bundle: (bundle / "manifest.json").unlink(), "not a style"),
        (lambda bundle: (bundle / "head.onnx").write_bytes(b"cut short"), "head.onnx is damaged"),
        (lambda bundle: (bundle / "head.onnx").unlink(), "head.onnx is missing"),
        (lambda bundle: replace_core(bundle, b"nonsense"), "cannot load the model"),
        (
            lambda bundle: replace_core(bundle, (bundle / "head.onnx").read_bytes()),
            "its graphs do not run",
        ),
    ],
)
def test_a_damaged_or_newer_bundle_gets_a_clear_message(damage, complaint, bundle):
    damage(bundle)
    with pytest.raises(SidemanError, match=complaint):
        load_soloist(bundle)


def test_every_family_that_a_manifest_may_name_can_be_played():
    assert set(FAMILIES) == set(get_args(FamilyName))


def test_a_bundle_cannot_link_outside_itself(bundle, tmp_path):
    (bundle / "core.onnx").symlink_to(
        shutil.move(bundle / "core.onnx", tmp_path / "elsewhere.onnx")
    )
    with pytest.raises(SidemanError, match="a link out of it"):
        load_soloist(bundle)


@pytest.mark.parametrize("absolute", [False, True])
def test_a_graph_cannot_name_another_file_for_its_weights(absolute, bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = onnx.load(bundle / "core.onnx")
    tensor = max(model.graph.initializer, key=lambda each: np.prod(each.dims))
    (secret := tmp_path / "secret.bin").write_bytes(tensor.raw_data)
    tensor.external_data.add(key="location", value=str(secret) if absolute else secret.name)
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    replace_core(bundle, model.SerializeToString())
    with pytest.raises(SidemanError, match="cannot load the model"):
        load_soloist(bundle)
