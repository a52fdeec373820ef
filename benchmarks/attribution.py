"""Whole HTTP attributions against the paper's network alone, on the same recordings and cores."""

import argparse
import os
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

import pianoprint  # noqa: F401  (turns off the telemetry of ONNX Runtime)
from benchmarks.costs import resident_bytes
from benchmarks.recordings import sample
from benchmarks.resnet import CLIP_SECONDS, ROLL, ResNet50
from benchmarks.serving import Reply, Server, running_server

ROUNDS = 5
PAST_THE_END = 1_000_000  # seconds


@dataclass(frozen=True)
class Timing:
    notes: int
    clips: int
    uncached: float
    cached: float


def time_requests(server: Server, recordings: list[bytes]) -> list[Timing]:
    def send_all(round_: int, expected: str) -> list[Reply]:
        # An end past the last note leaves the work as it is, and gives each request a key of its own.
        first_end = PAST_THE_END + round_ * len(recordings)
        replies = [
            server.request("POST", f"/v1/attributions?end={end}", midi)
            for end, midi in enumerate(recordings, first_end)
        ]
        if any(reply.cache != expected for reply in replies):
            raise SystemExit(f"Every request of this round should have been a cache {expected}.")
        return replies

    misses = zip(*(send_all(round_, "miss") for round_ in range(ROUNDS)), strict=True)
    hits = zip(*(send_all(round_, "hit") for round_ in range(ROUNDS)), strict=True)
    return [
        Timing(
            notes=missed[0].body["input"]["notes"],
            # Whole clips only, which favours the network.
            clips=max(1, int(missed[0].body["input"]["seconds"] // CLIP_SECONDS)),
            uncached=median(reply.seconds for reply in missed),
            cached=median(reply.seconds for reply in hit),
        )
        for missed, hit in zip(misses, hits, strict=True)
    ]


def time_network(network: ResNet50, clips: int) -> float:
    # A convolution takes as long whatever the notes are, and drawing the roll is not charged to the network.
    roll = np.random.default_rng(0).random(ROLL, dtype=np.float32)
    began = time.perf_counter()
    for _ in range(clips):
        network.score(roll)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="MIDI files to use instead of the sample")
    parser.add_argument("--recordings", type=int, default=20, help="the size of the sample (default 20)")
    arguments = parser.parse_args()
    paths = arguments.paths or sample(arguments.recordings)

    began = time.perf_counter()
    with running_server() as server:
        start_up = time.perf_counter() - began
        timings = time_requests(server, [path.read_bytes() for path in paths])
        memory = resident_bytes(server.pid)
    network = ResNet50()
    time_network(network, 2)  # warm-up
    baselines = [time_network(network, timing.clips) for timing in timings]

    print(f"{'recording':32}{'notes':>7}{'clips':>7}{'request ms':>12}{'ResNet-50 ms':>14}{'ratio':>8}")
    for path, timing, baseline in zip(paths, timings, baselines, strict=True):
        print(
            f"{path.stem[:30]:32}{timing.notes:7}{timing.clips:7}{1000 * timing.uncached:12.1f}"
            f"{1000 * baseline:14.0f}{baseline / timing.uncached:8.1f}"
        )
    uncached = [timing.uncached for timing in timings]
    per_clip = sum(baselines) / sum(timing.clips for timing in timings)
    print(f"\n{len(paths)} recordings on {os.cpu_count()} cores; each request time is a median of {ROUNDS}")
    print(f"uncached request  {1000 * median(uncached):.1f} ms at the median")
    print(f"cached request    {1000 * median(timing.cached for timing in timings):.1f} ms at the median")
    print(f"ResNet-50         {1000 * per_clip:.0f} ms a clip ({network.parameters / 1e6:.1f} M parameters)")
    print(f"speed-up          {sum(baselines) / sum(uncached):.1f} times, in total time")
    print(f"server memory     {memory / 1e6:.0f} MB resident after the requests, in all its processes")
    print(f"server start      {start_up:.1f} s")


if __name__ == "__main__":
    main()
