import io
import json
import resource
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from click.testing import CliRunner

from pianoprint.errors import InputError, NotFoundError
from pianoprint.io.disk import DiskFullError
from pianoprint.io.stored_names import check_name
from pianoprint.limits import Limits
from pianoprint.models.folder import ModelFolder, array_bytes, write_model
from pianoprint.performance.notes import Performance
from pianoprint.performance.writing import write_midi
from pianoprint.store.registry import SHIPPED, Registry
from pianoprint_services.cli.corpora import corpora
from pianoprint_services.cli.models import models

BASE = ModelFolder.open(SHIPPED / "default")
FILES = {name: BASE.read(name) for name in BASE.manifest.checksums}
BLUES = (Path(__file__).parents[2] / "examples/blues.mid").read_bytes()


def derive(path, files=(), **changes):
    """The shipped model, with the folder's name in front of each performer's."""
    performers = [p.model_copy(update={"name": f"{path.name} {p.name}"}) for p in BASE.manifest.performers]
    manifest = BASE.manifest.model_copy(update={"performers": performers} | changes)
    return write_model(path, manifest, FILES | dict(files)).path


def zip_of(files):
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def stored(home):
    return sorted(path for path in home.glob("models/**/*") if path.is_file() and path.name != "lock")


def corpus_zip(padding=0):
    dice, files = np.random.default_rng(0), {"padding.bin": bytes(padding)}
    for n in range(6):
        onset = np.cumsum(dice.uniform(0.05, 0.3, 200))
        rows = np.column_stack((onset, onset + 0.04, dice.integers(40, 90, (200, 2))))
        files[f"{'AB'[n % 2]}/{n}.mid"] = write_midi(Performance.from_rows(rows))
    return zip_of(files)


@contextmanager
def small_disk(size):
    """The kernel refuses to write a file past this size, here and in any process started meanwhile."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(scope="module")
def one(tmp_path_factory):
    return derive(tmp_path_factory.mktemp("models") / "one")


@pytest.fixture(scope="module")
def two(one):
    return derive(one.parent / "two")


@pytest.fixture
def registry(tmp_path):
    return Registry(tmp_path, threads=1, most_loaded=2)


@pytest.mark.parametrize(
    "name", ["", "..", "a/b", "a\\b", "-a", "a.", "a b", "NUL", "com1.x", "é", "a\n", "a" * 65]
)
def test_a_name_that_some_file_system_would_misread_is_refused(name, registry):
    with pytest.raises(InputError, match="cannot name a model"):
        check_name(name, "model")
    with pytest.raises(NotFoundError):
        registry.load(name)


def test_publishing_twice_makes_one_version(registry, one):
    version = registry.publish("Mine", one)
    assert registry.publish("mine", one) == version == registry.load("MINE").version
    history = registry.history("mine")
    assert (history.name, len(history.versions), len(history.changes)) == ("Mine", 1, 1)


def test_rolling_back_retraces_promotions_to_the_shipped_version(tmp_path, registry, one, two):
    first, second = registry.publish("mine", one), registry.publish("mine", two)
    registry.promote("mine", to="default")
    registry.promote("mine", first[:6], to="default")
    registry.delete("mine")
    assert registry.load("default").version == first
    assert [registry.roll_back("default") for _ in range(2)] == [second, BASE.version]
    assert registry.load("default").version == BASE.version
    with pytest.raises(InputError, match="no earlier version"):
        registry.roll_back("default")
    assert registry.promote("default", second) == second
    with pytest.raises(InputError, match="Roll back first"):
        registry.delete("default", second)
    registry.delete("default", first)
    assert [v.version for v in registry.history("default").versions] == [second, BASE.version]
    registry.delete("default")
    assert (stored(tmp_path), registry.load("default").version) == ([], BASE.version)


@pytest.mark.parametrize("file", ["manifest.json", next(iter(FILES))])
def test_damage_on_disk_falls_back_to_the_version_before(tmp_path, registry, one, two, file):
    first, second = registry.publish("mine", one), registry.publish("mine", two)
    registry.promote("mine", to="lone")
    with (tmp_path / "models/versions" / second / file).open("ab") as spoiled:
        spoiled.write(b" ")
    restarted = Registry(tmp_path)
    assert restarted.card("mine").version == restarted.load("mine").version == first
    assert [(v.damaged, v.current) for v in restarted.history("mine").versions] == [
        (True, False),
        (False, True),
    ]
    assert {s.name: s.version for s in restarted.summaries()}.items() >= {
        "default": BASE.version,
        "lone": "",
        "mine": first,
    }.items()
    registry.publish("mine", two)
    assert restarted.load("mine").version == second


def test_a_damaged_pointer_does_not_stop_a_loaded_model(tmp_path, registry, one):
    version = registry.publish("mine", one)
    registry.load("mine")
    (tmp_path / "models/names/mine.json").write_text("{")
    assert registry.load("mine").version == version


def test_only_so_many_models_stay_loaded(registry, one):
    registry.publish("a", one), registry.publish("b", one)
    default = weakref.ref(registry.load("default"))
    first = weakref.ref(registry.load("a"))
    assert registry.load("default") is default()
    registry.load("b")
    assert (first(), default().name) == (None, "default")


def test_an_export_imports_as_the_same_version(registry):
    registry.export("default", packed := io.BytesIO())
    with ZipFile(packed) as archive:
        again = zip_of({f"model/{name}": archive.read(name) for name in archive.namelist()})
    assert registry.import_zip("copy", io.BytesIO(again), limits=Limits()) == BASE.version
    with pytest.raises(InputError, match="larger than the limit"):
        registry.import_zip("copy", io.BytesIO(again), limits=Limits(max_zip_bytes=1000))


def external_data():
    onnx = pytest.importorskip("onnx")
    weights = onnx.numpy_helper.from_array(np.zeros(4, np.float32), "w")
    onnx.external_data_helper.set_external_data(weights, "weights.bin")
    node = onnx.helper.make_node("Constant", [], ["y"], value=weights)
    return onnx.helper.make_model(onnx.helper.make_graph([node], "g", [], [])).SerializeToString()


def pickled():
    np.savez(buffer := io.BytesIO(), x=np.array([{}], dtype=object))
    return buffer.getvalue()


def with_path(path):
    manifest = json.loads((derive(path) / "manifest.json").read_text())
    manifest["checksums"]["../out.npz"] = "0" * 64
    return FILES | {"manifest.json": json.dumps(manifest)}


def not_numbers():
    def spoil(arrays):
        return array_bytes({k: v * np.nan if v.dtype.kind == "f" else v for k, v in arrays.items()})

    return {name: spoil(BASE.arrays(name)) for name in FILES if name.endswith(".npz")}


FAULTS = {
    "checksum": lambda path: contents(derive(path)) | {next(iter(FILES)): b"x"},
    "cannot be read": lambda path: {"manifest.json": contents(derive(path))["manifest.json"]},
    "pickled": lambda path: contents(derive(path, {"more.npz": pickled()})),
    "external data": lambda path: contents(derive(path, {"more.onnx": external_data()})),
    "only plain": with_path,
    "outside": lambda path: contents(derive(path)) | {"../out.npz": b""},
    "names 2 performers": lambda path: contents(derive(path, performers=BASE.manifest.performers[:2])),
    "not numbers": lambda path: contents(derive(path, not_numbers())),
    "does not run": lambda path: contents(derive(path, {"tower-x.onnx": b"\x08\x01"})),
    "not one model": lambda path: FILES,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_model_is_refused_and_leaves_nothing(tmp_path, registry, fault):
    with pytest.raises(InputError, match=fault):
        registry.import_zip("default", io.BytesIO(zip_of(FAULTS[fault](tmp_path / "bad"))), limits=Limits())
    assert (stored(tmp_path), registry.folder("default").version) == ([], BASE.version)


def test_a_full_disk_leaves_no_half_written_model(tmp_path, registry, one):
    with pytest.raises(DiskFullError, match="disk is full"), small_disk(500_000):
        registry.publish("mine", one)
    assert (stored(tmp_path), registry.names()) == ([], Registry(tmp_path / "empty").names())


def test_processes_that_publish_at_once_lose_no_version(tmp_path, registry):
    code = "import sys; from pathlib import Path; from pianoprint.store.registry import Registry\n"
    code += "for p in sys.argv[2:]: Registry(Path(sys.argv[1])).publish('mine', Path(p))"
    folders = [derive(tmp_path / f"m{n}") for n in range(6)]
    running = [subprocess.Popen([sys.executable, "-c", code, tmp_path, *folders[n::2]]) for n in range(2)]
    assert [process.wait() for process in running] == [0, 0]
    versions = registry.history("mine").versions
    assert {v.version for v in versions if not v.damaged} == {ModelFolder.open(f).version for f in folders}


def test_the_command_line_manages_models_and_corpora(tmp_path, monkeypatch, one):
    def run(group, *words, status=0):
        result = CliRunner().invoke(group, list(map(str, words)))
        assert result.exit_code == status, result.output
        return result.stdout

    monkeypatch.setenv("PIANOPRINT_HOME", str(tmp_path))
    version = ModelFolder.open(one).version
    run(models, "import", one, "--name", "mine")
    run(models, "export", "mine", tmp_path / "m.zip")
    run(models, "export", "mine", tmp_path / "m.zip", status=2)
    assert version in run(models, "import", tmp_path / "m.zip", "--name", "default")
    assert BASE.version in run(models, "rollback", "default")
    assert version in run(models, "promote", "default", version)
    assert json.loads(run(models, "versions", "default", "--format", "json").splitlines()[0])["current"]
    run(models, "delete", "mine", status=1)
    run(models, "delete", "mine", "--yes")
    assert "\nmine," not in run(models, "list", "--format", "csv")
    (tmp_path / "c.zip").write_bytes(corpus_zip())
    assert "Using 6 of 6" in run(corpora, "check", tmp_path / "c.zip")
    run(corpora, "add", tmp_path / "c.zip", "--name", "tapes")
    assert json.loads(run(corpora, "show", "tapes", "--format", "json"))["recordings"] == 6
    run(corpora, "delete", "tapes", "--yes")
    assert run(corpora, "--format", "json") == ""


def test_a_server_follows_every_change_under_load(start_server, one, two):
    server = start_server()
    http, registry, done = server.http, Registry(server.home), threading.Event()
    prefixes = {ModelFolder.open(path).version: f"{path.name} " for path in (one, two)}

    def ask():
        answer = http.post("/v1/attributions", content=BLUES).raise_for_status().json()
        version, name = answer["model"]["version"], answer["ranking"][0]["performer"]
        assert name.removeprefix(prefixes.get(version, "")) in {p.name for p in BASE.manifest.performers}
        return version

    def keep_asking():
        while not done.wait(0.01):
            ask()

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(keep_asking) for _ in range(4)]
        try:
            assert ask() == BASE.version
            assert (first := registry.publish("default", one)) == ask()
            assert http.put("/v1/models/mine", content=zip_of(contents(two))).status_code == 200
            assert http.post("/v1/models/mine/promotions?to=default").json()["version"] == ask() != first
            spoiled = zip_of(contents(one) | {next(iter(FILES)): b""})
            assert http.put("/v1/models/default", content=spoiled).json()["cause"] == "damaged-model"
            assert http.post("/v1/models/default/promotions", json={"version": first}).status_code == 422
            assert ask() == ModelFolder.open(two).version
            assert http.post("/v1/models/default/rollbacks").json()["version"] == first == ask()
            with ZipFile(io.BytesIO(http.get("/v1/models/default/export").content)) as archive:
                assert {name: archive.read(name) for name in archive.namelist()} == contents(one)
            assert len(http.get("/v1/models/default/versions").json()["versions"]) == 3
            assert http.delete("/v1/models/default").status_code == 204
            assert ask() == BASE.version
        finally:
            done.set()
        for client in clients:
            client.result()
    assert http.get("/v1/models/nobody/export").status_code == 404


def test_a_server_keeps_corpora_and_says_when_its_disk_is_full(start_server):
    with small_disk(1_000_000):
        server = start_server(max_zip_bytes=3_000_000)
    http = server.http
    assert http.put("/v1/corpora/tapes", files={"file": corpus_zip(500_000)}).json()["recordings"] == 6
    before = sorted(server.home.glob("corpora/**/*"))
    for body, status in ((corpus_zip(2_000_000), 507), (corpus_zip(3_000_000), 413), (b"no", 422)):
        response = http.put("/v1/corpora/tapes?replace=true", content=body)
        assert response.status_code == status
        assert str(server.home) not in response.text
    assert sorted(server.home.glob("corpora/**/*")) == before
    assert [corpus["name"] for corpus in http.get("/v1/corpora").json()["corpora"]] == ["tapes"]
    assert http.delete("/v1/corpora/tapes").status_code == 204
    assert http.get("/v1/corpora/tapes").json()["cause"] == "unknown-corpus"
