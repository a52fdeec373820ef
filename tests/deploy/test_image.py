"""Build the serving image with buildah, on a base made here, and run it. Both steps need root."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
import yaml
from packaging.utils import canonicalize_name
from platformdirs import user_cache_path

import pianoprint
from deploy.local.processes import free_port
from pianoprint.store.registry import Registry

ROOT = Path(__file__).parents[2]
KEY = "k" * 32


def run(*command):
    if not shutil.which(command[0]):
        pytest.fail(f"{command[0]} is not on PATH. Install Debian's package of that name.")
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout.strip()


def base_archive():
    """A least Debian with Python 3.11. It is kept between runs, since it is slow to make."""
    archive = user_cache_path("pianoprint-tests", ensure_exists=True) / "bookworm.tar"
    if not archive.exists():
        with tempfile.TemporaryDirectory() as root:
            packages = "--include=python3,python3-venv,ca-certificates"
            run("debootstrap", "--variant=minbase", packages, "bookworm", root)
            spare = ("./dev/*", "./var/cache/apt/archives/*.deb", "./var/lib/apt/lists/*_*")
            partial = archive.with_suffix(".partial")
            run("tar", "-cf", partial, *(f"--exclude={pattern}" for pattern in spare), "-C", root, ".")
        partial.rename(archive)
    return archive


def index_secrets(folder):
    """Options that hand this machine's PIP_INDEX_URL and PIP_CERT to the build."""
    settings = folder / "pip.conf"
    lines, options = ["[global]"], [f"--secret=id=pip,src={settings}"]
    if index := os.environ.get("PIP_INDEX_URL"):
        lines.append(f"index-url = {index}")
    if certificates := os.environ.get("PIP_CERT"):
        lines.append("cert = /run/secrets/ca")
        options.append(f"--secret=id=ca,src={certificates}")
    settings.write_text("\n".join(lines))
    return options


def sizes_and_times(root):
    found = (Path(folder, name) for folder, folders, files in os.walk(root) for name in folders + files)
    return {path: (stat.st_size, stat.st_mtime_ns) for path in found for stat in [path.lstat()]}


class Container:
    def __init__(self, folder):
        self.folder = folder
        storage = (f"--root={folder}/storage", f"--runroot={folder}/run", "--storage-driver=vfs")
        self.buildah = ("buildah", *storage)

    def build(self):
        base = run(*self.buildah, "from", "scratch")
        run(*self.buildah, "add", base, base_archive())
        run(*self.buildah, "commit", "--rm", base, "base")
        options = ("--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base")
        target = ("--file=deploy/Dockerfile", "--tag=pianoprint", ".")
        run(*self.buildah, "build", *options, *index_secrets(self.folder), *target)
        run(*self.buildah, "from", "--pull-never", "--name=serving", "localhost/pianoprint")
        self.root = Path(run(*self.buildah, "mount", "serving"))
        self.config = json.loads(run(*self.buildah, "inspect", "serving"))["OCIv1"]["config"]

    def command(self, *command, options=()):
        return (*self.buildah, "run", "--isolation=chroot", *options, "serving", "--", *command)

    def output(self, *command):
        return run(*self.command(*command))


@pytest.fixture(scope="module")
def container():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # the image's user must be able to reach its own root
        built = Container(Path(folder))
        built.build()
        yield built


def test_it_runs_as_a_numeric_user_who_owns_the_home_and_not_the_code(container):
    assert container.config["User"] == "10001:10001"
    assert container.output("id", "-u") == "10001"
    assert container.output("find", "/data", "/opt", "-writable", "-not", "-type", "l") == "/data"


def test_it_holds_locked_versions_and_no_torch(container):
    listed = json.loads(container.output("pip", "list", "--format=json"))
    installed = {canonicalize_name(package["name"]): package["version"] for package in listed}
    assert "onnxruntime" in installed
    assert "transkun" in installed
    assert not {"torch", "triton", "pytest", "hatchling"} & set(installed)
    locked = (ROOT / "requirements.lock").read_text().split()
    unlocked = {name for name, version in installed.items() if f"{name}=={version}" not in locked}
    assert unlocked - {"pip", "setuptools"} == {"pianoprint", "transkun"}  # those two come with venv
    broken = container.output("sh", "-c", "pip check || true").splitlines()
    assert {line.split()[0] for line in broken} == {"transkun"}  # only its weights are used


def test_the_secrets_of_the_build_stay_out(container):
    left = [container.root / name for name in ("etc/pip.conf", "run/secrets/ca")]
    assert not [path for path in left if path.exists() and path.stat().st_size]


def test_it_is_small(container, capsys):
    whole, ours = (int(run("du", "-sb", container.root / part).split()[0]) for part in (".", "opt"))
    with capsys.disabled():
        print(
            f"\nThe serving image is {whole / 1e6:.0f} MB unpacked, of which {ours / 1e6:.0f} MB is in /opt."
        )
    assert ours < 1e9


@pytest.fixture(scope="module")
def untouched(container):
    return sizes_and_times(container.root)


@pytest.fixture(scope="module")
def http(container, untouched):
    """A client of the image's own command, which has volumes at /data and /tmp."""
    port, options = free_port(), []
    for name in ("data", "tmp"):
        (volume := container.folder / name).mkdir()
        os.chown(volume, 10001, 10001)
        options.append(f"--volume={volume}:/{name}")
    # A chroot shares this machine's network, so the image's own address would open the port to it.
    variables = {"HOST": "127.0.0.1", "PORT": port, "ADMIN_KEY": KEY}
    options += [f"--env=PIANOPRINT_{name}={value}" for name, value in variables.items()]
    assert container.config["Entrypoint"] == ["pianoprint"]
    command = container.command("pianoprint", *container.config["Cmd"], options=options)
    server = psutil.Popen(command, stdin=subprocess.DEVNULL)
    try:
        url, key = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {KEY}"}
        with httpx.Client(base_url=url, headers=key, timeout=120, trust_env=False) as client:
            deadline = time.monotonic() + 120
            while True:
                assert server.poll() is None and time.monotonic() < deadline
                with suppress(httpx.ConnectError):
                    client.get("/readyz").raise_for_status()
                    break
                time.sleep(0.2)
            yield client
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        server.wait()


def test_it_attributes_over_http_as_the_library_does(http):
    midi = (ROOT / "examples/blues.mid").read_bytes()
    answer = http.post("/v1/attributions", content=midi).raise_for_status().json()
    expected = {ranked.performer: ranked.probability for ranked in pianoprint.attribute(midi).ranking}
    assert {r["performer"]: r["probability"] for r in answer["ranking"]} == pytest.approx(expected, abs=1e-3)
    assert "<html" in http.get("/", headers={"Accept": "text/html"}).text


def test_the_health_check_of_the_compose_file_tells_up_from_down(container, http):
    gateway = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]["gateway"]
    _, *check, _ = gateway["healthcheck"]["test"]
    container.output(*check, str(http.base_url.join("/readyz")))
    down = container.command(*check, f"http://127.0.0.1:{free_port()}/readyz")
    assert subprocess.run(down, capture_output=True).returncode == 1


def test_it_trains_without_torch_and_writes_only_to_its_home_and_tmp(container, http, untouched, players):
    corpus = Path(shutil.make_archive(container.folder / "players", "zip", players))
    http.put("/v1/corpora/players", content=corpus.read_bytes()).raise_for_status()
    submitted = http.post("/v1/training-jobs", json={"corpus": "players", "name": "mine"}).raise_for_status()
    deadline = time.monotonic() + 300
    while (job := http.get(submitted.headers["Location"]).json())["state"] in ("queued", "running"):
        assert time.monotonic() < deadline, job
        time.sleep(0.5)
    assert job["state"] == "succeeded", job
    assert Registry(container.folder / "data").load("mine").version == job["result"]["version"]

    # buildah has no read-only root, so check that no file in it changed. /run is buildah's own.
    now = sizes_and_times(container.root)
    changed = {path for path in now if now[path] != untouched.get(path) and not path.is_dir()}
    assert not {path for path in changed if not path.is_relative_to(container.root / "run")}
