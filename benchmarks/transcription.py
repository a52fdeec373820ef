"""`pianoprint transcribe` beside transkun at its defaults: whole commands, in turn, on the same audio.

The audio is validation recordings played by fluidsynth, so the true notes are known.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from benchmarks.recordings import ROOT, sample
from benchmarks.rendering import PIANOS, render
from pianoprint.performance.midi import read_midi
from pianoprint.performance.notes import Performance

TOLERANCE = 0.05  # seconds, as in mir_eval

Pairs = NDArray[np.float64]  # (pairs, 2, 4): a row of each performance


def matched(truth: Performance, found: Performance) -> Pairs:
    """As many pairs as can be made of notes with the same pitch and nearly the same onset."""
    close = (truth.pitch[:, None] == found.pitch) & (np.abs(truth.onset[:, None] - found.onset) <= TOLERANCE)
    partner = maximum_bipartite_matching(csr_array(close), perm_type="column")
    return np.stack((truth.rows()[partner >= 0], found.rows()[partner[partner >= 0]]), axis=1)


def agreement(truths: list[Performance], founds: list[Performance]) -> str:
    pairs = np.concatenate([matched(truth, found) for truth, found in zip(truths, founds, strict=True)])
    errors = np.abs(pairs[:, 1] - pairs[:, 0])
    same_end = errors[:, 1] <= np.maximum(TOLERANCE, 0.2 * (pairs[:, 0, 1] - pairs[:, 0, 0]))
    f1 = 2 * len(pairs) / sum(map(len, truths + founds))
    return f"{100 * f1:.1f} | {same_end.mean():.0%} | {errors[:, 3].mean():.1f}"


def timed(command: list[str | Path], home: Path) -> float:
    """With a new home folder, so that nothing is remembered from an earlier run."""
    began = time.perf_counter()
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | {"PIANOPRINT_HOME": str(home)}, capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=3, help="they take turns on two pianos")
    parser.add_argument("--seconds", type=float, default=80, help="of each file, at most")
    arguments = parser.parse_args()
    notes: dict[str, list[Performance]] = {"source": [], "transkun": [], "pianoprint": []}
    seconds = dict.fromkeys(notes, 0.0)
    for index, path in enumerate(sample(arguments.files)):
        source = read_midi(path.read_bytes()).performance
        length = min(arguments.seconds, source.offset.max())
        notes["source"].append(source.between(None, length))
        seconds["source"] += length
        with TemporaryDirectory() as name:
            wav, ours, theirs = (Path(name) / file for file in ("played.wav", "ours.mid", "theirs.mid"))
            render(source, length, PIANOS[index % len(PIANOS)], wav)
            runs: list[tuple[str, list[str | Path], Path]] = [
                (
                    "pianoprint",
                    [Path(sys.executable).with_name("pianoprint"), "transcribe", wav, "-o", ours],
                    ours,
                ),
                ("transkun", [sys.executable, "-m", "benchmarks.transkun_command", wav, theirs], theirs),
            ]
            for who, command, output in runs:
                seconds[who] += timed(command, Path(name) / "home")
                notes[who].append(read_midi(output.read_bytes()).performance)

    print(f"{seconds['source']:.0f} s of audio, {sum(map(len, notes['source'])):,} notes.\n")
    print("| notes of | time | against | onset F1 | same end | velocity error |\n|---|--:|---|--:|--:|--:|")
    for who, against in ("transkun", "source"), ("pianoprint", "source"), ("pianoprint", "transkun"):
        print(f"| {who} | {seconds[who]:.1f} s | {against} | {agreement(notes[against], notes[who])} |")
    print(f"\npianoprint is {seconds['transkun'] / seconds['pianoprint']:.1f} times as fast.")


if __name__ == "__main__":
    main()
