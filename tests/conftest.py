"""Fixtures for every test: the reference data, a home of the run's own, and real servers."""

import os
import shutil
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from hypothesis import settings

import pianoprint  # noqa: F401  (turns off the telemetry of BentoML and ONNX Runtime)
from deploy.local.cluster import Cluster
from deploy.local.processes import Component, Postgres, Redis, postgres_programs
from pianoprint.archive.access.owner import read_owner_key
from pianoprint.settings import Settings
from pianoprint.store.registry import Registry
from pianoprint_workers.recipes import find_recipe
from pianoprint_workers.recipes.run import Run

ROOT = Path(__file__).parent.parent
# A test that needs one of these starts a server or a browser of its own, and so is slow without being marked.
SLOW_FIXTURES = {"start_server", "postgres", "redis_server", "browser"}
KEYS = {}  # the admin's key of each server, by its address
SERVE = (
    "from pianoprint.settings import Settings; from pianoprint_services.server import serve;serve(Settings())"
)

# A shell starts background commands with Ctrl-C ignored, and the processes under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

collect_ignore = ["openapi/real_ids.py"]  # Schemathesis loads it

# Or each of the hundreds of processes that the tests start would compile the packages again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

if "PYTEST_XDIST_WORKER" in os.environ:
    # Each worker has one core, on which torch's threads would only spin in wait for each other.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--cluster", action="store_true", help="run only the tests of `server`, on a cluster")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes seconds, so `make test-quick` leaves it out")


@pytest.hookimpl(tryfirst=True)  # before -m reads the marks
def pytest_collection_modifyitems(config, items):
    for item in items:
        if SLOW_FIXTURES.intersection(getattr(item, "fixturenames", ())):
            item.add_marker("slow")
    if "PYTEST_XDIST_WORKER" in os.environ:
        # Slow files go first, so that no core is left with one of them at the end.
        slow = {item.path for item in items if item.get_closest_marker("slow")}
        items.sort(key=lambda item: item.path not in slow)
    if config.getoption("--cluster"):
        others = [item for item in items if "server" not in getattr(item, "fixturenames", ())]
        config.hook.pytest_deselected(items=others)
        items[:] = [item for item in items if item not in others]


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


class Server(Component):
    """The product's server. `http` is the owner's client; `variables` are settings by their field names."""

    def __init__(self, folder, **variables):
        super().__init__(folder, [sys.executable, "-c", SERVE], {"home": folder / "home"} | variables)
        self.settings.setdefault("port", self.port)
        self.home = Path(self.settings["home"])
        self.http = client(self.url)

    def start(self):
        super().start()
        # Read, not made: that is for the server to do.
        owners = None if self.settings.get("admin_key") else read_owner_key(self.home)
        self.key = KEYS[self.url] = owners or self.settings.get("admin_key")
        if owners:
            self.http.headers.setdefault("Authorization", f"Bearer {owners}")

    def __exit__(self, *_):
        self.http.close()
        self.kill()


def client(url, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.Client(base_url=url, headers=headers, timeout=90, trust_env=False)


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    if not postgres_programs():
        pytest.skip("PostgreSQL is not installed")
    with Postgres(tmp_path_factory.mktemp("postgres"), durable=False) as running:
        yield running


@pytest.fixture(scope="session")
def server(request, tmp_path_factory, isolated_home):
    """One server with the default settings, for every test that leaves it as it was.

    With --cluster it is the gateway of a cluster.
    """
    folder = tmp_path_factory.mktemp("server")
    if not request.config.getoption("--cluster"):
        with Server(folder) as running:
            yield running
        return
    with Cluster(folder) as cluster, client(cluster.urls[0], cluster.key) as http:
        [gateway] = cluster.gateways
        gateway.http, gateway.home = http, cluster.home
        gateway.key = KEYS[gateway.url] = cluster.key
        gateway.services = cluster.services
        yield gateway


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
