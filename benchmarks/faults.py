"""Kill each component of a cluster under load, start it again, and see what was lost.

python -m benchmarks.load --only faults
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import psutil

from benchmarks.faults_jobs import Ledger
from benchmarks.load_clients import NO_ANSWER, Clients, statuses
from benchmarks.load_mix import Mix
from benchmarks.serving import client
from deploy.local.cluster import QUEUES, Cluster
from deploy.local.processes import Postgres, Process
from pianoprint.settings import SERVICES

VICTIMS = ("gateway-1", "gateway-2", *SERVICES, *(f"worker-{queue}" for queue in QUEUES), "redis", "postgres")
DOWN = 2  # seconds between the kill and the start
CALM = 2  # seconds after recovery in which no request may fail
PATIENCE = 60  # seconds to recover
CHART = "Title: Take {}\n| Dm7 | G7 | Cmaj7 | A7 |\n| Dm7 | G7 | C6 | C6 |\n"


def run_faults(cluster: Cluster, key: str, mix: Mix, victims: Sequence[str]) -> Iterator[str]:
    """Print a row for each victim, and yield each check that fails."""
    with ExitStack() as stack:
        gateways = [stack.enter_context(client(url, key, timeout=PATIENCE)) for url in cluster.urls]
        ledger = Ledger(gateways, mix)
        print("| killed | ready again after s | all service back after s | statuses meanwhile |")
        print("|---|---|---|---|")
        with Clients([gateway.port for gateway in cluster.gateways], key, mix) as clients:
            time.sleep(CALM)
            for name in victims:
                yield from _strike(name, cluster, clients, ledger, gateways, mix)
        began = time.monotonic()
        ledger.wait_for_the_end()
        waited = time.monotonic() - began
        yield from ledger.audit()
    wrong = sum(outcome.wrong for outcome in clients.outcomes)
    print(
        f"\n{len(clients.outcomes):,} requests, {wrong} wrong. {len(ledger.accepted)} jobs accepted, ", end=""
    )
    print(f"{ledger.resumed} resumed. The last ended {waited:.0f} s after the load.")
    if wrong:
        yield f"{wrong} answers were wrong; {clients.first_wrong}"


def _strike(
    name: str, cluster: Cluster, clients: Clients, ledger: Ledger, gateways: Sequence[httpx.Client], mix: Mix
) -> Iterator[str]:
    victim = cluster.components[name]
    ledger.submit_training(name)
    if victim in cluster.workers:
        ledger.submit_batch(name)
        pid = f":{victim.process.pid}"
        if not _comes_true(
            lambda: any(job["state"] == "running" and job["worker"].endswith(pid) for job in ledger.jobs())
        ):
            yield f"{name} took no job, so killing it shows nothing"
    with ThreadPoolExecutor(1) as aside:
        began = time.monotonic()
        submission = aside.submit(ledger.submit_batch, name)
        time.sleep(0.1)  # so that the kill finds it in hand
        _kill(victim)
        if name == "charts":  # the load sends no chart
            refusal = _analyse_chart(gateways[0])
            if refusal.status_code != 503 or "retry-after" not in refusal.headers:
                yield f"a chart got {refusal.status_code} while its service was dead"
        time.sleep(DOWN)
        started = time.monotonic()
        victim.start()
        ready = time.monotonic()
        if not _comes_true(lambda: _serves(gateways, mix)):
            yield f"service was not back {PATIENCE} s after {name} was"
        back = time.monotonic()
        submission.result()
    # As a client would that never saw the answers.
    ledger.submit_training(name)
    ledger.submit_batch(name)
    time.sleep(CALM)

    meanwhile = clients.since(began - CALM)
    print(f"| {name} | {ready - started:.1f} | {back - started:.1f} | {statuses(meanwhile)} |", flush=True)
    failed = [outcome for outcome in meanwhile if outcome.unavailable]
    if late := [outcome for outcome in failed if outcome.began > back]:
        yield f"requests still failed after {name} was back ({statuses(late)})"
    if victim in cluster.gateways:
        failed = [outcome for outcome in failed if outcome.status != NO_ANSWER]
    elif victim in cluster.services and name != "charts":
        failed = [outcome for outcome in failed if not (outcome.status == 503 and outcome.retry_after)]
    if failed:
        yield f"the loss of {name} failed requests in a way that it should not ({statuses(failed)})"
    for other, component in cluster.components.items():
        if not component.running:
            yield f"{other} died after {name} was killed:\n{component.log.read_text()[-800:]}"


def _kill(victim: Process) -> None:
    """SIGKILL. A worker's children are left to notice, but PostgreSQL's would hold on to its data folder."""
    main = psutil.Process(victim.process.pid)
    children = main.children() if isinstance(victim, Postgres) else []
    for process in (main, *children):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    victim.kill()


def _serves(gateways: Sequence[httpx.Client], mix: Mix) -> bool:
    """Whether each gateway lists the jobs, answers new requests rightly, and shares the answers."""
    with suppress(httpx.TransportError):
        for gateway, other in zip(gateways, [*gateways[1:], gateways[0]], strict=True):
            for case in (mix.cases["features"][0], mix.cases["attribution"][0]):
                response = gateway.post(case.route, content=(midi := case.upload()))
                if not case.is_right(midi, response.status_code, response.content):
                    return False
            chart = _analyse_chart(gateway)
            if not chart.is_success or chart.json()["charts"][0]["tonality"] != "C major":
                return False
            if other.post(case.route, content=midi).headers.get("x-cache") != "hit":
                return False
        return all(gateway.get("/v1/jobs?limit=1").is_success for gateway in gateways)
    return False


def _analyse_chart(gateway: httpx.Client) -> httpx.Response:
    """Under a new title each time, so that the cache cannot answer."""
    return gateway.post("/v1/charts/analyses", content=CHART.format(time.monotonic_ns()))


def _comes_true(check: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE
    while not check():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True
