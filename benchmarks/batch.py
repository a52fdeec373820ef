"""Batches: how well the audit finds swapped labels, and the speed and memory of one sent over HTTP.

python -m benchmarks.batch audit
python -m benchmarks.batch speed 1000 10000
"""

import argparse
import csv
import io
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import psutil

from benchmarks.recordings import DATA, listed_recordings
from benchmarks.serving import follow, running_server
from pianoprint.archive.batches.audit import audit
from pianoprint.io.files import Source
from pianoprint.library.collection import Collection
from pianoprint.performance.midi import read_midi
from pianoprint.performance.notes import Performance
from pianoprint.performance.writing import write_midi
from pianoprint.settings import Settings

SWAPPED, SEEDS = 0.05, 20
MIB = 2**20


def measure_audit() -> None:
    rows = [row for row in listed_recordings() if row["split"] == "validation"]
    spans = ([float(row[edge]) if row[edge] else None for edge in ("start_sec", "end_sec")] for row in rows)
    sources = [Source(DATA / row["path"], start=a, end=b) for row, (a, b) in zip(rows, spans, strict=True)]
    with TemporaryDirectory() as home:
        files = Collection(sources, top=10**6, settings=Settings(home=Path(home)))
        answers = [answer for result in files if (answer := result.attribution)]
    truth, performers = [row["performer"] for row in rows], files.model.performers
    honest = [audit(label, answer, performers) for label, answer in zip(truth, answers, strict=True)]
    count = round(SWAPPED * len(rows))
    found, alarms, on_top, wrong = [], [], [], Counter[str]()
    for seed in range(SEEDS):
        rng, audits = random.Random(seed), list(honest)
        swapped = set(rng.sample(range(len(rows)), count))
        for n in sorted(swapped):
            label = rng.choice([other for other in truth if other != truth[n]])
            audits[n] = audit(label, answers[n], performers)
            wrong[audits[n][0].finding] += 1
        doubted = {n for n, (result, _) in enumerate(audits) if result.finding == "doubts"}
        order = [n for _, n in sorted((-attention, n) for n, (_, attention) in enumerate(audits))]
        found.append(len(doubted & swapped))
        alarms.append(len(doubted - swapped))
        on_top.append(len(swapped.intersection(order[: 2 * count])))
    print(f"{len(rows)} recordings, {len(performers)} performers, {count} labels swapped, {SEEDS} seeds")
    print(
        f"found as doubts: {sum(found) / SEEDS / count:.1%}; by seed {min(found)} to {max(found)} of {count}"
    )
    print(f"seeds that find 90% or more: {sum(n >= 0.9 * count for n in found)}")
    print(
        f"false alarms: {sum(alarms) / SEEDS:.1f} a run, {sum(alarms) / SEEDS / (len(rows) - count):.1%} "
        "of right labels"
    )
    print(f"swapped labels in the first {2 * count} rows by attention: {sum(on_top) / SEEDS / count:.1%}")
    print(f"findings on swapped labels: {dict(wrong)}")
    print(f"findings on right labels: {dict(Counter(result.finding for result, _ in honest))}")


def archive_of(count: int) -> Iterator[tuple[str, bytes]]:
    """Real recordings with their labels. Past the last they come again, each time 3% slower.

    That is too slow to be the same performance, so every file is new work for the search for copies.
    """
    rows = listed_recordings()
    random.Random(0).shuffle(rows)
    writer = csv.writer(catalogue := io.StringIO())
    writer.writerow(("file", "performer"))
    for number in range(count):
        lap, place = divmod(number, len(rows))
        data = (DATA / rows[place]["path"]).read_bytes()
        if lap:
            slower = read_midi(data).performance.rows() * [1.03**lap, 1.03**lap, 1, 1]
            data = write_midi(Performance.from_rows(slower))
        writer.writerow((name := f"{number:06}.mid", rows[place]["performer"]))
        yield name, data
    yield "catalogue.csv", catalogue.getvalue().encode()


def proportional_bytes(pid: int) -> int:
    """Of a process and all its children. Pages that forked processes share count once."""
    family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
    return sum(getattr(sizes, "pss", sizes.rss) for sizes in (each.memory_full_info() for each in family))


def measure_speed(count: int) -> None:
    with TemporaryDirectory() as folder:
        with ZipFile(path := Path(folder) / "archive.zip", "w") as archive:
            for name, data in archive_of(count):
                archive.writestr(name, data)
        with running_server() as server, server.client() as http, path.open("rb") as file:
            began = time.perf_counter()
            sent = http.post("batches", content=file)
            submitted, attributed, peak = time.perf_counter() - began, 0.0, 0
            for look, job in enumerate(follow(http, sent, pause=0.25), 1):
                if job["stage"] == "Attributing":
                    attributed = time.perf_counter() - began
                if look % 8 == 0:  # seldom, since each reading walks every page
                    with suppress(psutil.NoSuchProcess):
                        peak = max(peak, proportional_bytes(server.pid))
            seconds = time.perf_counter() - began
            counts = http.get(f"batches/{sent.json()['id']}").json()["counts"]
    print(
        f"{count:,} files: {counts['attributed'] / seconds:.1f} a second, {seconds:.1f} s in all "
        f"({submitted:.1f} s to submit, {seconds - attributed:.1f} s to find {counts['same']} copies); "
        f"peak memory {peak / MIB:.0f} MiB; {counts['failed']} failed"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["audit", "speed"])
    parser.add_argument("files", type=int, nargs="*", default=[1000], help="a batch is timed at each size")
    arguments = parser.parse_args()
    if arguments.what == "audit":
        measure_audit()
    else:
        for count in arguments.files:
            measure_speed(count)


if __name__ == "__main__":
    main()
