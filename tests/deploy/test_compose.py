"""The Compose file as Compose reads it, held against the real commands and settings."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from pianoprint.settings import PREFIX, SERVICES, Settings, read_settings
from pianoprint_services.cli import main

DEPLOY = Path(__file__).parents[2] / "deploy"
SECRETS = {
    name: name.lower().ljust(64, "0")
    for name in (
        "PIANOPRINT_ADMIN_KEY",
        "PIANOPRINT_SERVICE_TOKEN",
        "POSTGRES_PASSWORD",
        "REDIS_PASSWORD",
        "GRAFANA_PASSWORD",
    )
}


@pytest.fixture(scope="module")
def configure(tmp_path_factory):
    if not shutil.which("docker-compose"):
        pytest.fail("docker-compose is not on PATH. Install conda-forge's package of that name.")
    # A copy, so that a developer's own .env and settings.env are not read.
    file = shutil.copy(DEPLOY / "compose.yaml", tmp_path_factory.mktemp("compose"))

    def configure(variables, *options):
        command = ["docker-compose", "--file", file, *options, "config", "--format", "json"]
        return subprocess.run(
            command, env=variables | {"PATH": os.environ["PATH"]}, capture_output=True, text=True
        )

    return configure


@pytest.fixture(scope="module")
def services(configure):
    done = configure(SECRETS, "--profile", "*")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


@pytest.fixture(scope="module")
def ours(services):
    return {name: service for name, service in services.items() if service["image"].startswith("pianoprint")}


@pytest.fixture
def settings(ours, monkeypatch):
    """What each of our services would read from its environment."""
    read = {}
    for name, service in ours.items():
        with monkeypatch.context() as patch:
            for variable, value in service["environment"].items():
                patch.setenv(variable, value)
            read[name] = read_settings()
    return read


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(configure, missing):
    done = configure({name: value for name, value in SECRETS.items() if name != missing})
    assert done.returncode and missing in done.stderr


def test_the_gpu_worker_and_monitoring_are_optional(configure, services):
    plain = json.loads(configure(SECRETS).stdout)["services"]
    assert set(services) - set(plain) == {"worker-gpu", "prometheus", "grafana"}


def test_only_the_gateway_is_published_and_only_to_this_machine(services):
    published = [
        (name, port["host_ip"], port["target"])
        for name in services
        for port in services[name].get("ports", [])
    ]
    assert published == [("gateway", "127.0.0.1", Settings().port)]


def test_every_command_and_variable_is_real(ours):
    known = {PREFIX + name.upper() for name in Settings.model_fields}
    assert {"gateway", "cleanup", "features", "models", "worker-cpu", "worker-gpu", "migrate"} <= set(ours)
    for service in ours.values():
        name, *arguments = service["command"]
        main.commands[name].make_context(name, arguments)
        assert set(service["environment"]) <= known


def test_the_gateway_finds_each_service_and_shares_its_token(ours, settings):
    inner = [name for name in ours if "--service" in ours[name]["command"]]
    assert set(inner) == set(SERVICES)
    for name in inner:
        assert ours[name]["command"][-1] == name
        assert getattr(settings["gateway"], f"{name}_url") == f"http://{name}:{settings[name].port}"
        assert settings[name].service_token == settings["gateway"].service_token is not None
        assert (settings[name].admin_key, settings[name].database_url) == (None, None)


def test_the_stores_are_called_with_their_own_passwords(services, settings):
    redis, database = urlsplit(settings["gateway"].redis_url), urlsplit(settings["gateway"].database_url)
    assert services[redis.hostname]["command"][-2:] == ["--requirepass", redis.password]
    given = services[database.hostname]["environment"]
    assert (given["POSTGRES_USER"], given["POSTGRES_PASSWORD"]) == (database.username, database.password)


def test_whatever_uses_the_database_waits_for_the_migration(ours, settings):
    users = {name for name in ours if settings[name].database_url} - {"migrate"}
    assert users == {"gateway", "worker-cpu", "worker-gpu", "worker-transcription"}
    for name in users:
        assert ours[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"


def test_health_checks_call_the_port_that_is_served(ours, settings):
    for name in set(ours) - {"migrate"}:
        port = settings[name].worker_port if name.startswith("worker") else settings[name].port
        assert ours[name]["healthcheck"]["test"][-1] == f"http://127.0.0.1:{port}/readyz"


def test_the_root_is_read_only_and_one_home_is_shared(ours, settings):
    for name, service in ours.items():
        assert service["read_only"]
        if name == "transcription":  # its uploads are too large for memory
            assert "tmpfs" not in service
            assert [(v["type"], v["target"]) for v in service["volumes"]] == [("volume", "/tmp")]
            continue
        assert service["tmpfs"] == ["/tmp"]
        needs_home = name in ("models", "charts") or settings[name].database_url
        mounts = [(volume["source"], volume["target"]) for volume in service.get("volumes", [])]
        assert mounts == ([("home", "/data")] if needs_home else [])


def test_prometheus_scrapes_every_server_at_its_port(ours, settings):
    jobs = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    scraped = {
        (job["job_name"], name, found["port"])
        for job in jobs
        for found in job["dns_sd_configs"]
        for name in found["names"]
    }
    servers = [name for name in ours if ours[name]["command"][0] == "serve"]
    assert scraped == {(f"pianoprint-{n}", n, settings[n].metrics_port or settings[n].port) for n in servers}


def test_grafana_is_given_the_folder_that_holds_the_dashboard(services):
    [provider] = yaml.safe_load((DEPLOY / "grafana/provisioning/dashboards/pianoprint.yaml").read_text())[
        "providers"
    ]
    mounts = {volume["target"]: volume["source"] for volume in services["grafana"]["volumes"]}
    assert mounts[provider["options"]["path"]].endswith("/grafana/dashboards")
