"""Every family on ONNX Runtime's real GPU providers.

With no graphics card, WebGPU runs on the software Vulkan driver that comes with Debian's Chromium.
"""

import zipfile
from ctypes.util import find_library
from pathlib import Path

import pytest
from planners import SlowThread, perform_with_thread
from scripted import BAR, engine_for, note_ons, notices, perform

from sideman import SidemanError
from sideman.evaluate.bench.script import daw, faults, on_changes, unpredictable
from sideman.music.events import Harmony, Place
from sideman.music.meter import COMMON_TIME, WHOLE
from sideman.music.styles import SHIPPED_STYLES
from sideman.soloist import gpus
from sideman.soloist.bundle import read_manifest
from sideman.soloist.families import FAMILIES, for_real_time, load_on_gpu, load_soloist
from sideman.soloist.runtime import CPU, WEBGPU, onnxruntime
from sideman.soloist.session import BoundRun
from sideman.soloist.soloist import Question

SOFTWARE_DRIVER = Path("/usr/lib/chromium/vk_swiftshader_icd.json")
STORED = Path(__file__).parents[1] / "stored"
BARS, NOTES_ON_THE_GPU = 40, 8
SONG = daw(unpredictable(BARS, WHOLE, seed=0), BARS * WHOLE, 120)


def has_the_software_driver():
    return SOFTWARE_DRIVER.exists() and find_library("vulkan")


def use_the_software_driver(patch):
    patch.setenv("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")
    patch.setenv("VK_ICD_FILENAMES", str(SOFTWARE_DRIVER))
    # The provider lists its devices once, as it is registered.
    onnxruntime.unregister_execution_provider_library(WEBGPU)
    gpus._register_webgpu.cache_clear()


@pytest.fixture(scope="module", params=["webgpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def gpu(request):
    with pytest.MonkeyPatch.context() as patch:
        try:
            gpus.find_adapter(request.param)
        except SidemanError as error:
            if request.param == "cuda" or not has_the_software_driver():
                pytest.skip(f"needs a GPU: {error}")
            use_the_software_driver(patch)
            assert gpus.find_adapter("webgpu").is_software
        yield request.param


@pytest.fixture(scope="module")
def soloists(gpu, tmp_path_factory):
    """A model of each family: a tiny stored one if there is one, or else a shipped one.

    They are kept together, to share the GPU's compiled programs.
    """
    bundles = {read_manifest(style).family: style for style in SHIPPED_STYLES}
    for archive in sorted(STORED.glob("format*/*.zip")):
        folder = tmp_path_factory.mktemp(archive.stem)
        with zipfile.ZipFile(archive) as files:
            files.extractall(folder)
        bundles[read_manifest(folder).family] = folder
    return {
        family: load_on_gpu(gpu, bundle, load_soloist(bundle, "cpu"))
        for family, bundle in bundles.items()
    }


@pytest.fixture(params=FAMILIES)
def on_gpu(request, soloists):
    assert request.param in soloists, (
        "this family has no bundle in tests/stored, and none is shipped"
    )
    soloist = soloists[request.param]
    if soloist.family.plans_phrases:  # a software driver takes seconds over each batch
        for each in (soloist, soloist.cpu_fallback):
            each.steer_by(each.manifest.sampling.model_copy(update={"rollouts": 2, "trust": 0.1}))
    return soloist


def engine_with(soloist):
    return engine_for("tiny", soloists={"tiny": soloist})


def test_the_gpu_plays_the_cpus_notes_until_it_fails_and_the_cpu_then_plays_on(on_gpu, monkeypatch):
    def lose_the_device(_):
        raise RuntimeError("the device was lost")

    def fail(now):
        monkeypatch.setattr(BoundRun, "_run_on_gpu", lose_the_device)

    cpus_notes = note_ons(perform(engine_with(on_gpu.cpu_fallback), SONG.messages))
    failure = cpus_notes[NOTES_ON_THE_GPU - 1][0] + 0.001
    engine = engine_with(on_gpu)
    assert engine.view.model.provider != CPU
    answer = perform(engine, [*SONG.messages, (failure, fail)])

    assert note_ons(answer)[:NOTES_ON_THE_GPU] == cpus_notes[:NOTES_ON_THE_GPU]

    assert engine.view.model.provider == CPU and not faults(answer)
    assert [notice[:14] for notice in notices(engine)] == ["the GPU failed"]
    after = [note for note in on_changes(SONG, answer) if note.number > failure / BAR + 1]
    assert after and all(note.fits and abs(note.lateness) < 1e-6 for note in after)


def test_questions_side_by_side_get_the_cpus_answers(on_gpu):
    def answers(soloist):
        place = Place(COMMON_TIME, 0, 0, 120)
        questions = [
            Question(soloist.prepare(soloist.begin(seed), place), Harmony(chord), soloist.defaults)
            for seed, (_, chord) in enumerate(SONG.changes[:5])
        ]
        return soloist.choose_all(questions)

    assert answers(on_gpu) == answers(on_gpu.cpu_fallback)


def test_in_real_time_only_the_models_own_thread_waits_for_the_gpu(on_gpu, monkeypatch):
    runs_by_thread, thread = {"timing": 0, "model": 0}, ["timing"]
    run_on_gpu, step = BoundRun._run_on_gpu, SlowThread.step

    def counted_run(self):
        runs_by_thread[thread[0]] += 1
        run_on_gpu(self)

    def marked_step(self, now, free_until):
        thread[0] = "model"
        commands = list(step(self, now, free_until))
        thread[0] = "timing"
        return commands

    monkeypatch.setattr(BoundRun, "_run_on_gpu", counted_run)
    monkeypatch.setattr(SlowThread, "step", marked_step)
    live, until = for_real_time(on_gpu), 2 * BAR
    engine, answer = perform_with_thread(live, 0.01, SONG.messages, until)

    has_work_for_a_gpu = on_gpu.family.plans_phrases or on_gpu.thinking > 0
    assert not runs_by_thread["timing"] and not notices(engine)
    assert (runs_by_thread["model"] > 0) == (live.provider != CPU) == has_work_for_a_gpu
    _, cpus_answer = perform_with_thread(on_gpu.cpu_fallback, 0.01, SONG.messages, until)
    assert note_ons(answer) and answer == cpus_answer
