"""The resident memory of each process of the cluster: idle, and at its peak under the largest inputs.

python -m benchmarks.memory CORPUS.zip
"""

import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import httpx

from benchmarks.costs import resident_bytes
from benchmarks.serving import client, follow
from deploy.local.cluster import Cluster

NOTES = 950_000


def near_the_limit() -> bytes:
    """Chords of five notes, a little over four a second, for just under twelve hours."""
    chords = []
    for root in range(40, 60):
        pitches = [root + step for step in (0, 7, 16, 22, 26)]
        starts = b"".join(bytes([0, 0x90, pitch, 70]) for pitch in pitches)
        ends = b"".join(bytes([0 if place else 42, 0x80, pitch, 0]) for place, pitch in enumerate(pitches))
        chords.append(starts + ends)
    track = b"".join(chords) * (NOTES // 100) + b"\0\xff\x2f\0"
    return b"MThd\0\0\0\6\0\0\0\1\0\x60MTrk" + len(track).to_bytes(4, "big") + track


def report(step: str, cluster: Cluster, work: Callable[[], object]) -> None:
    peaks, done = dict.fromkeys(cluster.components, 0), threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            for name, component in cluster.components.items():
                peaks[name] = max(peaks[name], resident_bytes(component.process.pid))

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    work()
    done.set()
    watcher.join()
    print(f"{step}:", ", ".join(f"{name} {peak >> 20}" for name, peak in peaks.items()), "MiB", flush=True)


def main(corpus: bytes) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(Path(folder)) as cluster,
        client(f"{cluster.urls[0]}/v1", cluster.key) as http,
    ):

        def largest(*routes: str) -> None:
            for route in routes:
                http.post(route, content=near_the_limit()).raise_for_status()

        def finish(submitted: httpx.Response) -> None:
            deque(follow(http, submitted, pause=0.5), 0)

        def train() -> None:
            http.put("corpora/mine", content=corpus).raise_for_status()
            finish(http.post("training-jobs", json={"corpus": "mine", "name": "mine"}))

        report("Idle", cluster, lambda: time.sleep(0.5))
        report("Attributing the largest file", cluster, lambda: largest("attributions"))
        report("A batch", cluster, lambda: finish(http.post("batches", content=corpus)))
        report("Training", cluster, train)
        report("Its clean-up and features", cluster, lambda: largest("cleanups", "features"))
        report("Explaining it", cluster, lambda: largest("explanations"))


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_bytes())
