"""The commands of docs/backup.md, from a used installation to an empty place."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from kube import until
from pages import ROOT, blocks, shell
from tools import tool

ADMIN = "0123456789abcdef" * 2
MIDI = (ROOT / "examples" / "blues.mid").read_bytes()
# With no kubelet, what would run in a pod runs here, with the pod's volume mapped to the home folder.
EXEC = """kubectl() {
  while [ "$1" != -- ]; do shift; done
  shift
  "${@/#\\/data/$PIANOPRINT_HOME}"
}
"""


@contextmanager
def serving(start_server, key, **variables):
    server = start_server(**variables)
    server.http.headers["Authorization"] = f"Bearer {key}"
    yield server.http
    server.process.terminate()
    assert server.process.wait(40) == 0


def succeeds(http, url):
    until(lambda: http.get(url).json()["ended"], 240)
    assert http.get(url).json()["state"] == "succeeded", http.get(f"{url}/log").text


def contents(http, batch, job):
    paths = ["/v1/corpora/players", "/v1/models/mine", job, f"{job}/log", batch]
    paths += [f"{batch}/{part}" for part in ("rows", "rows/1/decisions", "rows/1/midi")]
    found = {path: http.get(path).raise_for_status().content for path in paths}
    return found, http.post("/v1/attributions?model=mine", content=MIDI).raise_for_status().json()


@pytest.mark.parametrize("heading", ["With SQLite", "With PostgreSQL", "On Kubernetes"])
def test_backup_restores_whole(heading, start_server, postgres, players, tmp_path):
    back_up, restore = blocks("backup.md", heading)
    old, new = {"home": tmp_path / "old"}, {"home": tmp_path / "new"}
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if heading == "With PostgreSQL":
        old["database_url"], new["database_url"] = postgres.new_database(), postgres.new_database()
    elif heading == "On Kubernetes":
        url = urlsplit(postgres.new_database())
        environment |= {"PGHOST": url.hostname, "PGPORT": str(url.port), "PGUSER": url.username}
        environment["PGPASSWORD"] = url.password or ""
        subprocess.run([tool("createdb"), "pianoprint"], env=environment, check=True)
        old["database_url"] = new["database_url"] = url._replace(path="/pianoprint").geturl()

    def run(script, place):
        variables = {f"PIANOPRINT_{name.upper()}": str(value) for name, value in place.items()}
        shell(EXEC + script, tmp_path, environment | variables)

    shutil.make_archive(tmp_path / "players", "zip", players)
    corpus = (tmp_path / "players.zip").read_bytes()
    with serving(start_server, ADMIN, admin_key=ADMIN, **old) as http:
        key, revoked = (
            http.post("/v1/keys", json={"name": name, "scopes": ["admin"]}).json() for name in ("Ana", "Ben")
        )
        http.put("/v1/corpora/players", content=corpus).raise_for_status()
        training = {"corpus": "players", "name": "mine"}
        succeeds(http, job := http.post("/v1/training-jobs", json=training).headers["location"])
        succeeds(http, batch := http.post("/v1/batches?model=mine", content=corpus).headers["location"])
        batch = f"/v1/batches/{batch.rpartition('/')[2]}"
        for decision in ({"action": "rejected"}, {"action": "corrected", "performer": "Player 1"}):
            http.put(f"{batch}/rows/1/decision", json=decision).raise_for_status()
    with serving(start_server, key["key"], serve_worker=False, **old) as http:
        waiting = [
            http.post("/v1/training-jobs", json=training | {"name": "later"}).headers["location"],
            http.post("/v1/batches?model=mine", content=corpus).headers["location"],
        ]
        before = contents(http, batch, job)

    run(back_up, old)
    run("pianoprint keys revoke Ben", old)
    shutil.rmtree(old["home"])
    if heading == "On Kubernetes":  # a fresh install has made its folder and its tables
        run("dropdb pianoprint; createdb pianoprint", new)
        with serving(start_server, ADMIN, admin_key=ADMIN, **new) as http:
            assert http.get("/v1/jobs").json()["jobs"] == []
    run(restore, new)
    run("pianoprint keys resume Ana", new)

    with serving(start_server, key["key"], **new) as http:
        assert contents(http, batch, job) == before
        assert http.get("/v1/jobs", headers={"Authorization": f"Bearer {revoked['key']}"}).status_code == 401
        for url in waiting:
            succeeds(http, url)
        http.post("/v1/attributions?model=later", content=MIDI).raise_for_status()
    if heading != "On Kubernetes":
        with pytest.raises(AssertionError, match="File exists"):
            run(restore, new)
