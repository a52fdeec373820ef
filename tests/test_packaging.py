"""What a user gets who installs the distribution and never sees the repository."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
SHIPPED = ROOT / "shared" / "pianoprint" / "shipped"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = folder.glob("*.whl")
    with ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def test_wheel_holds_the_shipped_model_and_the_docs_page(unpacked):
    def contents(folder):
        files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(folder): path.stat().st_size for path in files}

    packed = contents(unpacked / "pianoprint" / "shipped")
    assert packed == contents(SHIPPED)
    assert any(path.suffix == ".onnx" for path in packed)
    assert sum(packed.values()) < 40_000_000
    assert (unpacked / "pianoprint_services" / "api" / "static" / "docs.html").is_file()


def test_attribute_runs_from_the_wheel_without_torch_or_the_server(unpacked, tmp_path):
    script = (
        "import atexit, json, sys, pianoprint; from pianoprint_services.cli import main;"
        "atexit.register(lambda: print(json.dumps([pianoprint.__file__, *sys.modules]))); sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "attribute", ROOT / "examples" / "blues.mid", "--format", "json"]
    environment = os.environ | {"PYTHONPATH": str(unpacked)}
    run = subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True, text=True)
    answer, (source, *modules) = map(json.loads, run.stdout.splitlines())
    assert answer["ranking"]
    assert Path(source).is_relative_to(unpacked)
    assert {"torch", "bentoml", "sklearn"}.isdisjoint(modules)


def test_lock_pins_every_dependency_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    assert not any(pin.url for pin in pins)
    extras = project["optional-dependencies"].values()
    for wanted in map(Requirement, project["dependencies"] + [line for extra in extras for line in extra]):
        locked = [pin.specifier for pin in pins if pin.name == canonicalize_name(wanted.name)]
        assert locked, f"{wanted.name} is not locked: run make lock"
        assert all(next(iter(pin)).version in wanted.specifier for pin in locked), wanted
