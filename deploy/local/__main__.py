"""Run the whole cluster on this machine until Ctrl-C, and start again any component that dies."""

import argparse
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from deploy.local.cluster import Cluster
from deploy.local.processes import HOST, StartError
from pianoprint.archive.access.owner import key_file, sign_in_link
from pianoprint.errors import InputError
from pianoprint.settings import read_settings
from pianoprint_services.startup import bind

FOLDER = Path(__file__).parents[2] / ".cluster"
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 30.0  # seconds between two starts of one component


def say(line: str) -> None:
    with suppress(OSError):  # the terminal may have been closed
        print(line, file=sys.stderr)


def keep_running(cluster: Cluster) -> None:
    pauses = dict.fromkeys(cluster.components, FIRST_PAUSE)
    started = dict.fromkeys(cluster.components, -LONGEST_PAUSE)
    while True:
        time.sleep(0.2)
        for name, component in cluster.components.items():
            since = time.monotonic() - started[name]
            if component.running or since < pauses[name]:
                continue
            say(
                f"{name} ended with status {component.process.returncode}, and starts again. See "
                f"{component.log}"
            )
            component.launch()
            started[name] = time.monotonic()
            pauses[name] = FIRST_PAUSE if since > 2 * LONGEST_PAUSE else min(2 * pauses[name], LONGEST_PAUSE)


def interrupt(*_: object) -> None:
    # `make` passes a signal on, so one Ctrl-C can arrive twice and must not cut the stopping short.
    for stop in STOPS:
        signal.signal(stop, lambda *_: None)
    say("Stopping.")
    raise KeyboardInterrupt


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m deploy.local", description=__doc__)
    parser.add_argument("--folder", type=Path, default=FOLDER, help="holds data and logs (default: .cluster)")
    parser.add_argument(
        "--gateways", type=int, default=1, choices=range(1, 9), metavar="N", help="default: 1"
    )
    parser.add_argument("--port", type=int, help="the first gateway's (default: PIANOPRINT_PORT, or 3000)")
    asked = parser.parse_args()
    for stop in STOPS:
        signal.signal(stop, interrupt)
    try:
        settings = read_settings(port=asked.port)
        # Else the server that holds the port would answer the probe in our gateway's place.
        for place in range(asked.gateways if settings.port else 0):
            try:
                bind(HOST, settings.port + place).close()
            except (OSError, OverflowError) as error:
                advice = 'Choose another with ARGS="--port N".'
                raise InputError(
                    f"Cannot use port {settings.port + place}: {error}. {advice}", "address"
                ) from None
        ports = {"port": settings.port, "metrics_port": settings.metrics_port}
        say("Starting the cluster.")
        with suppress(KeyboardInterrupt), Cluster(asked.folder, asked.gateways, **ports) as cluster:
            say(f"Serving on {' and '.join(cluster.urls)} (Ctrl-C stops it). Data and logs: {cluster.folder}")
            if not settings.admin_key:
                say(f"The owner's key is in {key_file(cluster.home)}.")
                if sys.stderr.isatty():
                    say(f"Sign in as the owner: {sign_in_link(cluster.urls[0], cluster.key)}")
            keep_running(cluster)
    except (InputError, StartError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None


if __name__ == "__main__":
    main()
