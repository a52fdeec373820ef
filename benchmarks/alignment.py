"""Accuracy and time of the alignment on Vienna 4x22, beside parangonar's DualDTW where that is installed.

python -m benchmarks.alignment ../shared/data/continuo [--wrong-pairs | --parangonar]
"""

import argparse
import importlib
import re
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pianoprint.continuo.alignment import align
from pianoprint.continuo.matches import read_match
from pianoprint.continuo.scores import read_score
from pianoprint.continuo.take import BassLine
from pianoprint.errors import InputError
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import read_recording

TOLERANCE = 0.02  # seconds
NOTE_FIELDS = [("onset_sec", "f4"), ("duration_sec", "f4"), ("pitch", "i4"), ("velocity", "i4"), ("id", "U9")]
Onsets = NDArray[np.float64]


class Case(NamedTuple):
    score: Path
    pianist: int
    bass: BassLine
    performance: Performance
    truth: Onsets


def cases(folder: Path) -> Iterator[Case]:
    for score in sorted(folder.glob("musicxml/*.musicxml")):
        bass = read_score(score.read_bytes(), source=score.name)
        for path in sorted(folder.glob(f"match/{score.stem}_p*.match")):
            struck = read_recording((folder / "midi" / f"{path.stem}.mid").read_bytes()).struck
            truth = read_match(path.read_bytes(), source=path.name, bass=bass).onset
            yield Case(score, int(path.stem[-2:]), bass, struck, truth)


def ours(case: Case) -> tuple[Onsets, float]:
    start = time.process_time()
    return align(case.bass, case.performance).onset, time.process_time() - start


def dual_dtw(*, whole_score: bool) -> Callable[[Case], tuple[Onsets, float]]:
    warnings.simplefilter("ignore")
    matcher = importlib.import_module("parangonar").DualDTWNoteMatcher()
    partitura = importlib.import_module("partitura")

    def run(case: Case) -> tuple[Onsets, float]:
        written = partitura.load_musicxml(case.score)[0].note_array(include_grace_notes=True)
        if not whole_score:
            written = written[np.isin(written["id"], case.bass.ids)]
        notes = case.performance
        columns = (notes.onset, notes.offset - notes.onset, notes.pitch, notes.velocity)
        played = np.rec.fromarrays((*columns, np.arange(len(notes)).astype(str)), dtype=NOTE_FIELDS)
        start = time.process_time()
        pairs = matcher(written, np.asarray(played))
        seconds = time.process_time() - start
        found = {p["score_id"]: notes.onset[int(p["performance_id"])] for p in pairs if p["label"] == "match"}
        return np.array([found.get(name, np.nan) for name in case.bass.ids]), seconds

    return run


def report(name: str, aligner: Callable[[Case], tuple[Onsets, float]], chosen: list[Case]) -> None:
    aligner(chosen[-1])  # so that no compilation or import is timed
    onsets, seconds = zip(*map(aligner, chosen), strict=True)
    found, truth = np.concatenate(onsets), np.concatenate([case.truth for case in chosen])
    due, right = ~np.isnan(truth), np.abs(found - truth) <= TOLERANCE
    print(
        f"{name}: {right.sum()} of {due.sum()} played bass notes ({right.sum() / due.sum():.2%}); "
        f"{np.isnan(found[~due]).sum()} of {(~due).sum()} unplayed left empty; "
        f"{np.mean(seconds) * 1e3:.0f} ms a take",
        flush=True,
    )


def wrong_pairs(chosen: list[Case], data: Path) -> None:
    lines = {case.score: case.bass for case in chosen}
    refusals("Vienna", [(b, c.performance) for c in chosen for score, b in lines.items() if score != c.score])
    basses = {
        path.stem: read_score(path.read_bytes(), source=path.name)
        for path in data.glob("parsimento/basses/*.musicxml")
    }
    takes = {
        path: read_recording(path.read_bytes()).struck for path in data.glob("parsimento/realizations/*.mid")
    }
    others = [
        (bass, take)
        for path, take in takes.items()
        for name, bass in basses.items()
        if name != re.sub("_(orig|spoiled|wrong)$", "", path.stem)
    ]
    refusals("Parsimento", others)
    excerpts = sorted((data.parent / "excerpts").rglob("*.mid"))[1::3]
    jazz = [read_recording(path.read_bytes()).struck for path in excerpts]
    refusals("jazz over Parsimento's basses", list(product(basses.values(), jazz)))


def refusals(name: str, pairs: list[tuple[BassLine, Performance]]) -> None:
    accepted = doubted = 0
    for bass, take in pairs:
        with suppress(InputError):
            doubted += align(bass, take).surplus
            accepted += 1
    print(
        f"{name}: {len(pairs) - accepted} of {len(pairs)} wrong pairs refused, {doubted} doubted", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wrong-pairs", action="store_true")
    parser.add_argument("--parangonar", action="store_true")
    options = parser.parse_args()
    every = list(cases(options.data / "vienna4x22"))
    if options.wrong_pairs:
        wrong_pairs(every, options.data)
    elif options.parangonar:
        few = [case for case in every if case.pianist in (9, 10)]
        report("pianoprint", ours, few)
        report("DualDTW, whole score", dual_dtw(whole_score=True), few)
        report("DualDTW, bass only", dual_dtw(whole_score=False), few)
    else:
        report("pianists 1-8", ours, [case for case in every if case.pianist <= 8])
        report("pianists 9-16", ours, [case for case in every if case.pianist > 8])


if __name__ == "__main__":
    main()
