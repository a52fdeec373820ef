"""Fixtures for every test: the reference data, a home of the run's own, and real servers."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from hypothesis import settings

import pianoprint  # noqa: F401  (turns off the telemetry of BentoML and ONNX Runtime)
from pianoprint.settings import Settings
from pianoprint.store.registry import Registry
from pianoprint_workers.recipes import find_recipe
from pianoprint_workers.recipes.run import Run

ROOT = Path(__file__).parent.parent
SERVE = (
    "from pianoprint.settings import Settings; from pianoprint_services.server import serve;serve(Settings())"
)

# A shell starts background commands with Ctrl-C ignored, and the processes under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference():
    """The folder of recordings and MIDI forms that lies beside the repository."""
    folder = ROOT.parent / "shared"
    if not (folder / "midi").is_dir():
        pytest.skip("the reference data is not in ../shared")
    return folder


@pytest.fixture(scope="session")
def players(tmp_path_factory):
    """A generated corpus: five recordings each of "Player 0" to "Player 2"."""
    from synthetic import write_corpus

    return write_corpus(tmp_path_factory.mktemp("players"))


@pytest.fixture(scope="session", autouse=True)
def isolated_home(tmp_path_factory):
    """Keep the developer's own settings and models out of the tests."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PIANOPRINT_")]:
            patch.delenv(name)
        patch.setenv("PIANOPRINT_HOME", str(home))
        yield home


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Listener:
    """A real process on a free loopback port, which a test may kill and start again."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.log = folder / "log"

    def launch(self, command, environment=None, **options):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, env=environment, cwd=self.folder, stdout=log, stderr=log, **options
            )
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return
            except ConnectionRefusedError:
                time.sleep(0.05)
        self.kill()
        pytest.fail(f"{command[0]} did not start:\n{self.log.read_text()}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


class Server(Listener):
    """The product's server. `http` is a client for it; `variables` are settings by their field names."""

    def __init__(self, folder, **variables):
        super().__init__(folder)
        self.variables = {"home": folder / "home", "port": self.port} | variables
        self.home = Path(self.variables["home"])
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=90, trust_env=False)

    def start(self):
        named = {f"PIANOPRINT_{name.upper()}": str(value) for name, value in self.variables.items()}
        self.launch([sys.executable, "-c", SERVE], os.environ | named)
        self.http.get("/readyz").raise_for_status()

    def __exit__(self, *_):
        self.http.close()
        self.kill()


class Redis(Listener):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        self.launch(["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""])


class Postgres(Listener):
    def __init__(self, folder, programs):
        super().__init__(folder)
        self.programs, self.databases = programs, 0
        self.user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        if self.user:
            shutil.chown(folder, "nobody")
        create = [
            programs / "initdb",
            "data",
            "--auth=trust",
            "--username=test",
            "--no-sync",
            "--encoding=UTF8",
        ]
        subprocess.run([*create, "--locale=C"], cwd=folder, check=True, capture_output=True, **self.user)

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port)]
        self.launch([self.programs / "postgres", "-D", "data", "-F", "-k", "", *address], **self.user)
        while subprocess.run([self.programs / "pg_isready", "-q", "-U", "test", *address]).returncode:
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.05)

    def kill(self):
        self.process.send_signal(signal.SIGQUIT)  # as abrupt as SIGKILL, but takes its children along
        self.process.wait()

    def new_database(self):
        """The URL of an empty database."""
        self.databases += 1
        name = f"test{self.databases}"
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-U", "test"]
        subprocess.run([self.programs / "createdb", *address, name], check=True)
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"


@pytest.fixture(scope="session")
def postgres():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("PostgreSQL is not installed")
    # Not under pytest's folder, which only its owner may enter.
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres(Path(folder), Path(found).resolve().parent) as running,
    ):
        yield running


@pytest.fixture(scope="session")
def server(tmp_path_factory, isolated_home):
    """One server with the default settings, for every test that leaves it as it was."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="module")
def start_server(tmp_path_factory):
    """Start a server with other settings, as in `start_server(max_notes=100)`. It ends with the module."""
    with ExitStack() as stack:
        yield lambda **variables: stack.enter_context(Server(tmp_path_factory.mktemp("server"), **variables))


@pytest.fixture
def redis_server(tmp_path_factory):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    with Redis(tmp_path_factory.mktemp("redis")) as running:
        yield running


@pytest.fixture(scope="module")
def make(home, tmp_path_factory):
    """Trains a model and publishes it in the test module's own `home`."""

    def make(name, recipe, corpus, **options):
        run = Run(corpus, tmp_path_factory.mktemp("work"), Settings(home=home))
        Registry(home).publish(name, find_recipe(recipe).make(run, options))
        return Registry(home).load(name)

    return make
