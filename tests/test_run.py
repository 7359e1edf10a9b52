"""run.py, which installs Sideman."""

import importlib.util
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

specification = importlib.util.spec_from_file_location("run", Path(__file__).parents[1] / "run.py")
run = importlib.util.module_from_spec(specification)
specification.loader.exec_module(run)


@pytest.mark.parametrize(
    ("line", "extras"),
    [
        ("demo", [""]),
        ("play --clock link", ["", "link"]),
        ("play --clock=link --device cuda", ["", "link", "cuda"]),
        ("play --clock midi --input link", [""]),
        ("train folk", ["train"]),
        ("test -k link", ["dev"]),
    ],
)
def test_it_installs_what_the_command_needs(line, extras):
    command, *arguments = line.split()
    assert run.extras_for(command, arguments) == extras


@pytest.mark.parametrize(
    ("complaint", "cause"),
    [
        ("ERROR: No matching distribution found for onnxruntime>=1.23", "onnxruntime has no build"),
        ("  ERROR: Failed building wheel for aalink", "aalink has no build"),
        ("ERROR: [Errno 28] No space left on device", "the disk is full"),
        (
            "WARNING: Retrying after connection broken by 'NewConnectionError(...)'\n"
            "ERROR: No matching distribution found for hatchling",
            "pip could not download",
        ),
        ("ERROR: something new", "pip gives the reason above"),
    ],
)
def test_a_failed_install_is_put_down_to_its_real_cause(complaint, cause):
    assert run.cause_of(complaint).startswith(cause)


@pytest.mark.parametrize(
    ("system", "machine", "release", "has_a_build"),
    [
        ("darwin", "arm64", "23.6.0", True),
        ("darwin", "arm64", "22.6.0", False),
        ("darwin", "x86_64", "24.1.0", False),
        ("linux", "aarch64", "6.1.22.1-generic", True),
        ("win32", "AMD64", "10", True),
    ],
)
def test_webgpu_is_asked_for_only_where_it_has_a_build(system, machine, release, has_a_build):
    project = tomllib.loads((run.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (webgpu,) = [Requirement(line) for line in project["dependencies"] if "webgpu" in line]
    machine = {"sys_platform": system, "platform_machine": machine, "platform_release": release}
    assert webgpu.marker.evaluate(machine) == has_a_build
