"""Choosing a device. Here a second CPU session stands in for a GPU; `test_gpus.py` has real ones."""

import shutil

import numpy as np
import pytest
from planners import noting, perform_with_thread
from scripted import clip, note_ons, notices

from sideman import SidemanError
from sideman.music.styles import SHIPPED_STYLES
from sideman.realtime.tools.machine_check import try_gpus
from sideman.soloist import families, gpus, session
from sideman.soloist.bundle import GPU_DECODER
from sideman.soloist.families import for_real_time, load_bundle, load_soloist
from sideman.soloist.gpt import GptSoloist
from sideman.soloist.gpus import Adapter
from sideman.soloist.runtime import CPU, CUDA, WEBGPU

CARD, SOFTWARE = Adapter("a card"), Adapter("a software driver", is_software=True)


@pytest.fixture
def adapters(monkeypatch):
    """The GPUs that the machine has, for the test to fill in."""
    found, real = {}, session.Session.__init__

    def find_adapter(gpu):
        if gpu not in found:
            raise SidemanError(f"no {gpu} here")
        return found[gpu]

    def on_the_cpu(self, graph, processor, *rest, **options):
        real(self, graph, "cpu", *rest, **options)
        self.provider = {"cpu": CPU, "cuda": CUDA, "webgpu": WEBGPU}[processor]

    monkeypatch.setattr(session.Session, "__init__", on_the_cpu)
    monkeypatch.setattr(families, "find_adapter", find_adapter)
    monkeypatch.setattr(gpus, "find_adapter", find_adapter)
    return found


@pytest.fixture
def every_model_is_large(monkeypatch):
    monkeypatch.setattr(families, "LARGE", 0)


def make_fastest(provider, monkeypatch):
    monkeypatch.setattr(families, "rehearsal_time", lambda each: each.provider != provider)


def spoil(provider, monkeypatch, spoilt):
    real = GptSoloist._first_logits

    def first_logits(self, plan, harmony):
        logits = real(self, plan, harmony)
        return spoilt(logits) if self.provider == provider else logits

    monkeypatch.setattr(GptSoloist, "_first_logits", first_logits)


def run_out_of_memory(_):
    raise RuntimeError("context.cc:1 ok was false. CUDA failure 2: out of memory\nand a page more")


def test_gpu_means_cuda_where_it_works_and_otherwise_webgpu(adapters, monkeypatch):
    adapters |= {"cuda": CARD, "webgpu": CARD}
    assert load_soloist("abc", "gpu").provider == CUDA
    spoil(CUDA, monkeypatch, run_out_of_memory)
    assert load_soloist("abc", "gpu").provider == WEBGPU


def test_cuda_never_means_webgpu(adapters):
    adapters["webgpu"] = CARD
    with pytest.raises(SidemanError, match=r"--device cuda: no working GPU \(CUDA: no cuda here\)"):
        load_soloist("abc", "cuda")


@pytest.mark.usefixtures("adapters")
def test_with_no_gpu_the_refusal_gives_each_reason():
    with pytest.raises(SidemanError, match="CUDA: no cuda here; WebGPU: no webgpu here"):
        load_soloist("abc", "gpu")


@pytest.mark.skipif(gpus.has_nvidia_driver(), reason="this machine has an NVIDIA card")
@pytest.mark.parametrize("driver", [False, True])
def test_cuda_is_refused_if_it_would_not_really_be_used(driver, monkeypatch):
    monkeypatch.setattr(gpus, "has_nvidia_driver", lambda: driver)
    with pytest.raises(SidemanError, match="no working GPU"):
        load_soloist("abc", "cuda")


def test_auto_does_not_even_look_for_a_gpu_for_a_small_model(monkeypatch):
    monkeypatch.delattr(families, "find_adapter")
    assert {load_soloist(style).provider for style in SHIPPED_STYLES} == {CPU}


@pytest.mark.parametrize("faster", [CPU, WEBGPU])
@pytest.mark.usefixtures("every_model_is_large")
def test_auto_takes_the_faster_device_for_a_large_one(faster, adapters, monkeypatch):
    adapters["webgpu"] = CARD
    make_fastest(faster, monkeypatch)
    assert load_soloist("abc").provider == faster


@pytest.mark.usefixtures("every_model_is_large")
def test_auto_never_takes_a_software_driver(adapters, monkeypatch):
    adapters["webgpu"] = SOFTWARE
    make_fastest(WEBGPU, monkeypatch)
    assert load_soloist("abc").provider == CPU


@pytest.mark.parametrize(
    ("spoilt", "reason"),
    [
        (np.zeros_like, "its results differ from the CPU's"),
        (lambda logits: logits * np.nan, "its results differ from the CPU's"),
        (run_out_of_memory, "CUDA failure 2: out of memory"),
    ],
)
def test_a_gpu_that_goes_wrong_is_refused_with_the_reason(spoilt, reason, adapters, monkeypatch):
    adapters["cuda"] = CARD
    spoil(CUDA, monkeypatch, spoilt)
    with pytest.raises(SidemanError, match=rf"\(CUDA: {reason}\)"):
        load_soloist("abc", "cuda")


@pytest.mark.usefixtures("every_model_is_large")
def test_only_cuda_reads_the_graph_that_is_there_for_it(adapters, tmp_path):
    bundle = load_bundle("abc")
    bundle.graphs[GPU_DECODER] = bundle.graphs["decoder"]
    bundle.save(tmp_path)
    shutil.copy(tmp_path / "manifest.json", tmp_path / f"{GPU_DECODER}.onnx")
    adapters["webgpu"] = CARD
    for device in ("cpu", "auto", "gpu"):
        assert load_soloist(tmp_path, device).rehearse().size
    adapters["cuda"] = CARD
    with pytest.raises(SidemanError, match=f"{GPU_DECODER}.onnx is damaged"):
        load_soloist(tmp_path, "cuda")


def looking_ahead_on_a_gpu():
    on_gpu = noting()
    on_gpu.provider, on_gpu.cpu_fallback = WEBGPU, noting()
    return on_gpu


def play_live(soloist):
    return perform_with_thread(for_real_time(soloist), 0.01, clip("C | F | G | C", 2).messages, 17)


def test_in_real_time_a_quick_models_notes_are_the_cpus_and_its_looking_ahead_the_gpus():
    on_gpu = looking_ahead_on_a_gpu()
    engine, _ = play_live(on_gpu)
    assert on_gpu.looks and not on_gpu.played
    assert on_gpu.cpu_fallback.played and not on_gpu.cpu_fallback.looks
    assert engine.view.model.provider == WEBGPU


def test_the_cpu_takes_over_looking_ahead_from_a_gpu_that_fails():
    on_gpu = looking_ahead_on_a_gpu()
    on_gpu.look_ahead = lambda *_: run_out_of_memory(None)
    engine, answer = play_live(on_gpu)
    assert [notice[:14] for notice in notices(engine)] == ["the GPU failed"]
    assert engine.view.model.provider == CPU and on_gpu.cpu_fallback.looks
    assert note_ons(answer) and not engine.view.skipped_notes


def test_the_doctor_says_which_gpus_work_and_why_the_others_do_not(adapters):
    adapters["webgpu"] = CARD
    cuda, webgpu = try_gpus()
    assert cuda == "gpu: CUDA cannot be used (no cuda here)"
    assert webgpu.startswith("gpu: WebGPU works, on a card: a bar of jazz took ")
