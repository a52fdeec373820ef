"""The requests of a load run, each with the answer that the library gives in this process."""

import hashlib
import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from pydantic_core import to_json

import pianoprint
from benchmarks.recordings import DATA, sample
from pianoprint.errors import InputError
from pianoprint.features.report import describe
from pianoprint.performance.recording import read_recording
from pianoprint.performance.writing import write_midi
from tests.synthetic import play

RECORDINGS = 24
TOLERANCE = 1e-5
LARGE_SECONDS = 4000  # about 40,000 notes, which is past the size that waits on disk
SHARES = {
    "attribution": 74.5,
    "large": 0.5,
    "features": 5,
    "cleanup": 4,
    "explanation": 1,
    "repeat": 5,
    "bad": 10,
}
NOT_MIDI = (b"", b"RIFF\x24\0\0\0WAVEfmt " + bytes(20_000), b"<!doctype html><title>Not found</title>")

_serials = count()


@dataclass(frozen=True)
class Case:
    """`answer` is the whole body of a 200, or the `detail` of a 422."""

    kind: str
    route: str
    midi: bytes
    answer: bytes
    sha256: bytes

    def upload(self) -> bytes:
        """A numbered chunk at the end, which readers skip, gives the file a new hash and no new music."""
        if self.kind in ("repeat", "bad"):
            return self.midi
        return self.midi + b"Take\0\0\0\x08" + next(_serials).to_bytes(8)

    def is_right(self, sent: bytes, status: int, body: bytes) -> bool:
        if self.kind == "bad":
            return status == 422 and bool(json.loads(body)["detail"] == self.answer.decode())
        if status != 200:
            return False
        expected = self.answer.replace(self.sha256, _hash(sent))
        return body == expected or (self.kind != "cleanup" and agree(json.loads(body), json.loads(expected)))


def agree(one: object, other: object) -> bool:
    """Equal but for the last digit of a probability, which depends on how many threads summed it."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(agree(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(agree, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return abs(one - other) <= TOLERANCE
    return one == other


def _hash(midi: bytes) -> bytes:
    return hashlib.sha256(midi).hexdigest().encode()


def _attribution(midi: bytes) -> bytes:
    return to_json(pianoprint.attribute(midi))


def _explanation(midi: bytes) -> bytes:
    return to_json(pianoprint.explain(midi))


def _features(midi: bytes) -> bytes:
    return to_json(describe(read_recording(midi)))


def _cleaned(midi: bytes) -> bytes:
    return write_midi(read_recording(midi).performance)


def _refusal(midi: bytes) -> bytes:
    try:
        read_recording(midi)
    except InputError as error:
        return str(error).encode()
    raise SystemExit(f"The library reads {midi[:20]!r}, so it will not do as a bad file.")


class Mix:
    def __init__(self) -> None:
        if DATA.is_dir():
            usual = [path.read_bytes() for path in sample(RECORDINGS)]
        else:
            usual = [write_midi(play(player, 0, seconds=40 + 15 * player)) for player in range(RECORDINGS)]
        large = write_midi(play(0, 0, seconds=LARGE_SECONDS))
        bad = [*NOT_MIDI, usual[0][:10], usual[0][:14]]
        recipes: dict[str, tuple[str, list[bytes], Callable[[bytes], bytes]]] = {
            "attribution": ("attributions", usual, _attribution),
            "large": ("attributions", [large], _attribution),
            "features": ("features", usual, _features),
            "cleanup": ("cleanups", usual, _cleaned),
            "explanation": ("explanations", usual[:4], _explanation),
            "repeat": ("attributions", usual[:4], _attribution),
            "bad": ("attributions", bad, _refusal),
        }
        self.cases = {
            kind: [Case(kind, f"/v1/{route}", midi, answer(midi), _hash(midi)) for midi in files]
            for kind, (route, files, answer) in recipes.items()
        }
        notes = [json.loads(case.answer)["input"]["notes"] for case in self.cases["attribution"]]
        self.description = (
            f"{len(usual)} {'real' if DATA.is_dir() else 'generated'} recordings of {min(notes):,} to "
            f"{max(notes):,} notes (mean {sum(notes) // len(notes):,}), and one of {len(large) // 1024} KiB"
        )

    def draw(self, rng: random.Random) -> Case:
        [kind] = rng.choices(list(SHARES), list(SHARES.values()))
        return rng.choice(self.cases[kind])
