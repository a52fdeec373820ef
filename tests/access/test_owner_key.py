"""A server to which nobody has added a key: what it does for its owner, and what for anyone else."""

import re
import shutil
import stat

import pytest
from click.testing import CliRunner
from conftest import ROOT, client

from deploy.local.processes import Process
from pianoprint.store.registry import Registry
from pianoprint_services.cli import main

MIDI = (ROOT / "examples" / "blues.mid").read_bytes()
NGINX = """daemon off; master_process off; pid pid; error_log stderr; events {{}}
http {{
  access_log access.log; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
  uwsgi_temp_path t; scgi_temp_path t;
  server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {upstream}; }} }}
}}"""


class Nginx(Process):
    def __init__(self, folder, upstream):
        super().__init__(folder)
        (self.folder / "nginx.conf").write_text(NGINX.format(port=self.port, upstream=upstream))

    def launch(self):
        self._spawn(["nginx", "-e", "stderr", "-p", self.folder, "-c", self.folder / "nginx.conf"])


@pytest.fixture(scope="module")
def site(start_server):
    return start_server(serve_worker=False)


@pytest.fixture
def visitor(site):
    with client(site.url) as http:
        yield http


def keys(site, *arguments):
    result = CliRunner().invoke(main, ["keys", *arguments], env={"PIANOPRINT_HOME": str(site.home)})
    assert result.exit_code == 0, result.output
    return result.stdout.strip()


def test_key_is_made_on_first_start_for_the_owner_alone(site):
    file = site.home / "keys" / "owner.key"
    assert str(file) in site.log.read_text()
    assert site.key not in site.log.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert keys(site, "owner", "--link", "localhost:3000") == f"http://localhost:3000/#key={site.key}"
    assert site.http.get("/v1/session").json()["name"] == "owner"


def test_visitor_behind_a_bare_proxy_reaches_nothing_stored(site, tmp_path):
    if not shutil.which("nginx"):
        pytest.skip("nginx is not installed")
    with Nginx(tmp_path, site.url) as nginx, client(f"http://127.0.0.1:{nginx.port}") as http:
        paths = http.get("/openapi.json").json()["paths"]
        answered = {
            f"{method.upper()} {path}"
            for path, methods in paths.items()
            for method in methods
            if http.request(method, re.sub("{.*?}", "default", path)).status_code != 401
        }
        owners = http.get("/v1/corpora", headers=site.http.headers)
    posts = "notes attributions records explanations cleanups features session"
    posts += " charts/analyses continuo/alignments"
    gets = "charts/maps recipes session models models/{name} models/{name}/performers"
    assert answered == {
        *(f"POST /v1/{path}" for path in posts.split()),
        *(f"GET /v1/{path}" for path in gets.split()),
        *("GET /v1/models/{name}/performers/profile", "DELETE /v1/session"),
        *("GET /livez", "GET /readyz", "GET /metrics"),
    }
    assert owners.json() == {"corpora": []}


def test_keyless_calls_neither_read_nor_fill_the_cache_nor_count_jobs(site, visitor):
    turns = (visitor, site.http, site.http, visitor)
    found = [http.post("/v1/attributions", content=MIDI).headers["x-cache"] for http in turns]
    assert found == ["miss", "miss", "hit", "miss"]
    assert ["pianoprint_jobs" in http.get("/metrics").text for http in turns[:2]] == [False, True]


def test_users_own_models_need_the_key(site, visitor):
    registry = Registry(site.home)
    registry.promote("resnet", to="private")
    assert "private" in site.http.get("/v1/models").text
    assert "private" not in visitor.get("/v1/models").text
    for name in ("private", "absent"):  # alike, and with no list of the models
        assert visitor.get(f"/v1/models/{name}").status_code == 401
        assert visitor.post(f"/v1/explanations?model={name}", content=MIDI).status_code == 401
    registry.promote("private", to="default")
    assert visitor.post("/v1/attributions", content=MIDI).status_code == 401
    registry.roll_back("default")
    assert visitor.post("/v1/attributions", content=MIDI).status_code == 200


def test_records_need_the_key_once_they_carry_the_archives_ids(site, visitor):
    assert visitor.post("/v1/attributions?format=marcxml", content=MIDI).status_code == 200
    site.http.put("/v1/performer-ids", content="name,uri\nBill Evans,https://a.example/1").raise_for_status()
    for route in ("attributions?format=marcxml", "records"):
        assert visitor.post(f"/v1/{route}", content=MIDI).status_code == 401


def test_owner_outlasts_added_keys_and_a_restore_suspends_them_all(site, visitor):
    """Last in this file, since it replaces the owner's key."""

    def statuses(*secrets):
        asked = [{"Authorization": f"Bearer {secret}"} for secret in secrets]
        return [visitor.get("/v1/session", headers=headers).status_code for headers in asked]

    ana, ben = (site.http.post("/v1/keys", json={"name": name}).json()["key"] for name in ("Ana", "Ben"))
    assert statuses(site.key, ana, ben) == [200, 200, 200]
    assert visitor.post("/v1/attributions", content=MIDI).status_code == 401
    visitor.post("/v1/session", json={"key": ben}).raise_for_status()
    old = site.key
    site.kill()
    (site.home / "restored").touch()
    site.start()
    assert statuses(old, ana, ben, site.key) == [401, 401, 401, 200]
    keys(site, "resume", "ben")
    assert statuses(ana, ben) == [401, 200]
    assert visitor.get("/v1/session").status_code == 401
