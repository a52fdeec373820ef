"""The overlays, against a real API server and as real processes."""

import copy
import shutil
from contextlib import ExitStack
from ipaddress import ip_address, ip_network

import httpx
import pytest
import yaml
from kube import ApiServer, Node, build, named, pods, until
from pages import ROOT, blocks, shell

from pianoprint import attribute
from pianoprint.settings import PREFIX, Settings
from pianoprint_services.server import DRAIN_SECONDS
from tests import sounds


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with ApiServer(tmp_path_factory.mktemp("kube")).started() as server:
        shell(blocks("kubernetes.md", "Install")[0], ROOT, server.environment)
        yield server


@pytest.fixture(params=["small", "production"])
def overlay(request):
    return ROOT / "k8s" / "overlays" / request.param


@pytest.fixture
def objects(overlay):
    return build(overlay)


def edited(overlay, folder, change):
    copied = shutil.copytree(ROOT / "k8s", folder / "k8s") / "overlays" / overlay.name
    kustomization = yaml.safe_load((copied / "kustomization.yaml").read_text())
    change(kustomization)
    (copied / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
    return copied


def with_webhooks(kustomization):
    kustomization["components"].append("../../components/webhooks")


def as_pod(name, template):
    spec = copy.deepcopy(template["spec"])
    if name == "postgres":  # its StatefulSet adds this
        spec["volumes"].append({"name": "data", "persistentVolumeClaim": {"claimName": "data"}})
    metadata = template["metadata"] | {"name": name, "namespace": "pianoprint"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def selects(selector, labels):
    assert set(selector) <= {"matchLabels"}
    return selector.get("matchLabels", {}).items() <= labels.items()


def test_api_server_accepts_install_upgrade_and_every_pod(api, overlay, objects, tmp_path):
    def upgrade(kustomization):
        with_webhooks(kustomization)
        for image in kustomization["images"]:
            image["newTag"] = "next"

    def accepted(*arguments, **given):
        done = api.kubectl(*arguments, **given)
        assert (done.returncode, done.stderr) == (0, "")

    def writers():
        return [found["spec"] for found in api.get("deployments", "-l", "pianoprint/records")["items"]]

    # The overlays differ in what a claim cannot change, and no controller here would lift its finalizer.
    api.kubectl("-n", "pianoprint", "delete", "pvc,deployments", "--all", "--wait=false")
    api.kubectl("-n", "pianoprint", "patch", "pvc/pianoprint-home", "-p", '{"metadata":{"finalizers":null}}')
    accepted("apply", "-k", overlay)
    accepted("create", "--dry-run=server", "-f-", objects=[as_pod(*pod) for pod in pods(objects).items()])
    accepted("apply", "-k", edited(overlay, tmp_path, upgrade))
    assert {spec["template"]["spec"]["initContainers"][0]["image"] for spec in writers()} == {
        "pianoprint:next"
    }
    for replicas, block in enumerate(blocks("kubernetes.md", "Stopping and starting")):
        shell(block, ROOT, api.environment)
        assert {spec["replicas"] for spec in writers()} == {replicas}


def test_api_server_refuses_a_pod_that_may_gain_privileges_and_a_misspelt_field(api):
    gateway = copy.deepcopy(named(build(ROOT / "k8s/overlays/small"), "Deployment")["gateway"])
    gateway["metadata"]["name"] = "bad"
    template = gateway["spec"]["template"]
    del template["spec"]["containers"][0]["securityContext"]["allowPrivilegeEscalation"]
    for bad, says in [
        (as_pod("bad", template), 'violates PodSecurity "restricted'),
        (gateway, 'would violate PodSecurity "restricted'),
        (gateway | {"spce": {}}, 'unknown field "spce"'),
    ]:
        done = api.kubectl("create", "--dry-run=server", "-f-", objects=[bad])
        assert done.returncode != 0
        assert says in done.stderr


def test_each_container_starts_passes_its_probes_and_does_its_work(api, objects, postgres, players, tmp_path):
    node = Node(objects, api.secrets(), tmp_path, postgres.new_database())
    names = sorted(set(node.pods) - {"postgres"}, key=lambda name: (name != "redis", name))
    with ExitStack() as stack:
        processes = {name: stack.enter_context(node.start(name)) for name in names}

        def passes(name, probe):
            assert processes[name].poll() is None, node.log(name).read_text()
            return node.passes(name, probe)

        for name in names:
            probes = [value for key, value in node.main(name).items() if key.endswith("Probe")]
            assert len(probes) >= 2
            until(lambda name=name, probes=probes: all(passes(name, probe) for probe in probes))

        [rule] = named(objects, "Ingress")["pianoprint"]["spec"]["rules"]
        backend = rule["http"]["paths"][0]["backend"]["service"]
        port = node.port(backend["name"].removeprefix("pianoprint-"), backend["port"]["name"])
        headers = {"Host": rule["host"], "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}
        http = stack.enter_context(
            httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=90, trust_env=False)
        )
        midi = (ROOT / "examples" / "blues.mid").read_bytes()
        assert http.post("/v1/attributions", content=midi).status_code == 401
        http.headers["Authorization"] = f"Bearer {node.secrets['pianoprint', 'admin-key']}"
        answer = http.post("/v1/attributions", content=midi)
        assert answer.json() == attribute(midi).model_dump(mode="json")

        # A model passes from the gateway's upload, through a worker, to the models service: one volume.
        shutil.make_archive(tmp_path / "players", "zip", players)
        http.put("/v1/corpora/players", content=(tmp_path / "players.zip").read_bytes()).raise_for_status()
        job = http.post("/v1/training-jobs", json={"corpus": "players", "name": "mine"}).headers["location"]
        until(lambda: http.get(job).json()["ended"], 240)
        http.post("/v1/attributions?model=mine", content=midi).raise_for_status()

        # Short audio goes to the transcription service, and a job to the transcription worker.
        tape = sounds.encode(sounds.piano(5))
        answer = http.post("/v1/attributions", content=tape).raise_for_status()
        assert answer.json()["input"]["source"] == "audio"
        job = http.post("/v1/transcriptions", content=tape).headers["location"]
        until(lambda: http.get(job).json()["ended"], 240)
        assert http.get(http.get(job).json()["result"]["midi"]).content.startswith(b"MThd")

        scraped = {}
        for name, pod in node.pods.items():
            if number := pod["metadata"].get("annotations", {}).get("prometheus.io/port"):
                url = f"http://127.0.0.1:{node.ports[name][int(number)]}/metrics"
                response = httpx.get(url, headers={"Host": f"10.1.2.3:{number}"}, trust_env=False)
                scraped[name] = response.raise_for_status().text
        for name in (name for name in names if name.startswith("worker-")):
            queue = f'{{queue="{name.removeprefix("worker-")}"}}'
            assert f"pianoprint_workers{queue} 1.0" in scraped["gateway"]
        [adapter] = yaml.safe_load((ROOT / "k8s/prometheus-adapter.yaml").read_text())["rules"]["external"]
        for metric in ("pianoprint_queue_depth", "pianoprint_jobs_running", "pianoprint_batch_chunks_left"):
            assert metric in adapter["metricsQuery"]
            assert f'{metric}{{queue="cpu"}}' in scraped["gateway"]
        assert "pianoprint_transcriptions_in_hand 0.0" in scraped["transcription"]

        for name in reversed(names):
            processes[name].terminate()
            assert processes[name].wait(DRAIN_SECONDS) == 0, node.log(name).read_text()


def test_references_lead_where_they_should(api, objects):
    templates = pods(objects)

    def chosen(selector):
        return [name for name, pod in templates.items() if selects(selector, pod["metadata"]["labels"])]

    assert not named(objects, "Secret")
    for name, service in named(objects, "Service").items():
        assert chosen({"matchLabels": service["spec"]["selector"]}) == [name]
        assert "type" not in service["spec"]
        ports = templates[name]["spec"]["containers"][0]["ports"]
        assert {port["targetPort"] for port in service["spec"]["ports"]} <= {port["name"] for port in ports}
    for name, budget in named(objects, "PodDisruptionBudget").items():
        assert chosen(budget["spec"]["selector"]) == [name]
        assert budget["spec"]["maxUnavailable"] >= 1
        assert "affinity" not in templates[name]["spec"]  # or its replacement could not start elsewhere
    [adapter] = yaml.safe_load((ROOT / "k8s/prometheus-adapter.yaml").read_text())["rules"]["external"]
    for name, scaler in named(objects, "HorizontalPodAutoscaler").items():
        assert scaler["spec"]["scaleTargetRef"]["name"] == f"pianoprint-{name}"
        assert "replicas" not in named(objects, "Deployment")[name]["spec"]
        if name.startswith("worker-"):
            queue = {"queue": templates[name]["spec"]["containers"][0]["args"][-1]}
            metric = {"name": adapter["name"]["as"], "selector": {"matchLabels": queue}}
            assert scaler["spec"]["metrics"][0]["external"]["metric"] == metric
    annotations = named(objects, "Ingress")["pianoprint"]["metadata"]["annotations"]
    gibibytes = int(annotations["nginx.ingress.kubernetes.io/proxy-body-size"].removesuffix("g"))
    assert gibibytes * 2**30 >= max(Settings().max_audio_bytes, Settings().max_zip_bytes)
    ingress = named(objects, "Ingress")["pianoprint"]["spec"]
    assert ingress["tls"][0]["hosts"] == [ingress["rules"][0]["host"]] == ["pianoprint.example"]

    secrets, settings = api.secrets(), {PREFIX + field.upper() for field in Settings.model_fields}
    [config] = named(objects, "ConfigMap").values()
    assert set(config["data"]) <= settings
    for pod in (template["spec"] for template in templates.values()):
        assert pod["enableServiceLinks"] is pod["automountServiceAccountToken"] is False
        for container in pod["containers"] + pod.get("initContainers", []):
            assert container["securityContext"]["readOnlyRootFilesystem"]
            assert "memory" in container["resources"]["limits"]
            if pause := container.get("lifecycle"):
                waits = pause["preStop"]["sleep"]["seconds"] + DRAIN_SECONDS
                assert waits < pod["terminationGracePeriodSeconds"]
            for entry in container["env"]:
                assert entry["name"] in settings or not entry["name"].startswith(PREFIX)
                if secret := entry.get("valueFrom", {}).get("secretKeyRef"):
                    assert (secret["name"], secret["key"]) in secrets


# Places beyond the namespace: a pod, by the labels of its namespace, or an address. None is ever called.
NAMESPACES = {
    "ingress": {"pianoprint/ingress": "true"},
    "prometheus": {"pianoprint/monitoring": "true"},
    "dns": {"kubernetes.io/metadata.name": "kube-system"},
    "neighbour": {},
}
ADDRESSES = {"public": "203.0.113.1", "private": "10.9.9.9", "link-local": "169.254.1.1"}


def allowed_calls(objects):
    """Every (caller, callee, port) that the policies let through, by the rules of NetworkPolicy."""
    labels = {name: pod["metadata"]["labels"] for name, pod in pods(objects).items()}
    policies = [policy["spec"] for policy in named(objects, "NetworkPolicy").values()]

    def matches(peer, other):
        [(kind, value)] = peer.items()
        if kind == "ipBlock":
            if other not in ADDRESSES:
                return False
            ranges = [value["cidr"], *value.get("except", ())]
            inside = [ip_address(ADDRESSES[other]) in ip_network(block) for block in ranges]
            return inside[0] and not any(inside[1:])
        known = labels if kind == "podSelector" else NAMESPACES | {name: {} for name in labels}
        return other in known and selects(value, known[other])

    def lets(name, way, other, port):
        if name not in labels:
            return True
        own = [p for p in policies if way in p["policyTypes"] and selects(p["podSelector"], labels[name])]
        return not own or any(
            port in [entry["port"] for entry in rule["ports"]]
            and any(matches(peer, other) for peer in rule["to" if way == "Egress" else "from"])
            for policy in own
            for rule in policy.get(way.lower(), ())
        )

    places = [*labels, *NAMESPACES, *ADDRESSES]
    return {
        (caller, callee, port)
        for caller in places
        for callee in places
        for port in (53, 80, 443, 3000, 5432, 6379, 9090)
        if labels.keys() & {caller, callee}
        and lets(caller, "Egress", callee, port)
        and lets(callee, "Ingress", caller, port)
    }


def test_policies_allow_exactly_the_calls_that_are_made(overlay, objects, tmp_path):
    arguments = {name: pod["spec"]["containers"][0].get("args", ()) for name, pod in pods(objects).items()}
    services = [name for name in arguments if "--service" in arguments[name]]
    workers = [name for name in arguments if "worker" in arguments[name]]
    databases = ["postgres"] if "postgres" in arguments else ["private", *NAMESPACES]
    calls = {("ingress", "gateway", 3000), ("prometheus", "gateway", 9090)}
    calls |= {(name, "dns", 53) for name in arguments}
    calls |= {(caller, service, 3000) for caller in ("gateway", "prometheus") for service in services}
    for caller in ("gateway", *workers):
        calls |= {(caller, "redis", 6379), *((caller, database, 5432) for database in databases)}
    assert allowed_calls(objects) == calls
    hooks = {(worker, "public", 443) for worker in workers}
    assert allowed_calls(build(edited(overlay, tmp_path, with_webhooks))) == calls | hooks
