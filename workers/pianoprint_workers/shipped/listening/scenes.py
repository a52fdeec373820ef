"""Mixes clips into what a tape might hold, with the truth about each moment."""

import numpy as np
from numpy.random import Generator

from pianoprint.arrays import Ints, Singles
from pianoprint.audio.piano import KINDS
from pianoprint.audio.piano_cues import HOP, STEP
from pianoprint.performance.origin import Sound
from pianoprint_workers.shipped.listening.stems import LENGTH, Stems, at_level
from pianoprint_workers.shipped.listening.wear import in_a_room, off_speed, on_tape

STEP_SAMPLES = HOP * STEP
TRIAL_STEPS = 11
_RHYTHM = (("bass", -12, 1), ("drums", -18, -2))
# What it is called, how often it is drawn, and who plays from how soft to how loud, in decibels.
ENSEMBLES: dict[str, tuple[Sound, int, tuple[tuple[str, int, int], ...]]] = {
    "solo piano": ("piano", 22, (("piano", 0, 0),)),
    "piano trio": ("piano", 14, (("piano", 0, 0), *_RHYTHM)),
    "piano and bass": ("piano", 2, (("piano", 0, 0), ("bass", -10, 1))),
    "piano in a club": ("piano", 3, (("piano", 0, 0), ("speech", -26, -14), ("speech", -26, -16))),
    "speech": ("speech", 9, (("speech", 0, 0),)),
    "chatter": ("speech", 2, (("speech", 0, 0), ("speech", -8, 0), ("speech", -12, 0))),
    "applause": ("applause", 4, (("applause", 0, 0),)),
    "cheering": ("applause", 2, (("applause", 0, 0), ("speech", -18, -5), ("singer", -25, -8))),
    "silence": ("silence", 6, ()),
    "guitar": ("other", 6, (("guitar", 0, 0),)),
    "guitar trio": ("other", 4, (("guitar", 0, 0), *_RHYTHM)),
    "vibraphone and bells": ("other", 3, (("bars", 0, 0),)),
    "vibraphone trio": ("other", 3, (("bars", 0, 0), *_RHYTHM)),
    "other keyboards": ("other", 3, (("keys", 0, 0),)),
    "electric band": ("other", 2, (("keys", 0, 0), ("guitar", -10, 0), *_RHYTHM)),
    "organ": ("other", 2, (("organ", 0, 0),)),
    "organ trio": ("other", 2, (("organ", 0, 0), ("guitar", -15, 0), ("drums", -18, -2))),
    "strings": ("other", 3, (("strings", 0, 0),)),
    "orchestra": ("other", 3, (("strings", 0, 0), ("strings", -6, 0), ("horn", -12, 0))),
    "horn": ("other", 2, (("horn", 0, 0),)),
    "horn with a band": ("other", 4, (("horn", 2, 8), ("piano", -8, -2), *_RHYTHM)),
    "singer": ("other", 2, (("singer", 0, 0), ("guitar", -25, -2))),
    "singer with a band": ("other", 4, (("singer", 2, 8), ("piano", -9, -2), ("strings", -25, -4), *_RHYTHM)),
    "singer with guitars": ("other", 2, (("singer", 0, 6), ("guitar", -6, 0), *_RHYTHM)),
    "bass and drums": ("other", 4, _RHYTHM),
    "bass": ("other", 1, (("bass", 0, 0),)),
    "drums": ("other", 2, (("drums", 0, 0),)),
}
_LIKE_A_PIANO = (
    *("guitar", "guitar", "guitar trio", "vibraphone and bells", "vibraphone trio", "other keyboards"),
    *("electric band", "organ", "strings", "horn with a band", "singer with a band", "bass and drums"),
)


def any_ensemble(chance: Generator) -> str:
    weights = np.array([weight for _, weight, _ in ENSEMBLES.values()])
    return str(chance.choice(list(ENSEMBLES), p=weights / weights.sum()))


def played(chance: Generator, stems: Stems, ensemble: str) -> Singles:
    """One clip at unit loudness, as the microphone hears it."""
    parts = [
        at_level(stems[family][chance.integers(len(stems[family]))], chance.uniform(softest, loudest))
        for family, softest, loudest in ENSEMBLES[ensemble][2]
    ]
    if not parts:
        return np.zeros(LENGTH, np.float32)
    sound = np.sum(parts, axis=0)
    return at_level(sound, 0) if chance.random() < 0.1 else in_a_room(chance, off_speed(chance, sound))


def scene(chance: Generator, stems: Stems) -> tuple[Singles, Ints]:
    """Three passages in a row, and for each step its index in KINDS."""
    sounds, kinds = [], []
    ensemble = any_ensemble(chance)
    for _ in range(3):
        steps = int(chance.integers(12, LENGTH // STEP_SAMPLES + 1))
        sounds.append(played(chance, stems, ensemble)[: steps * STEP_SAMPLES] * chance.uniform(0.5, 1.5))
        kinds += [KINDS.index(ENSEMBLES[ensemble][0])] * steps
        ensemble = any_ensemble(chance) if chance.random() < 0.6 else ensemble
    return on_tape(chance, np.concatenate(sounds)), np.array(kinds)


def trial(chance: Generator, stems: Stems) -> tuple[Singles, bool]:
    """A third of the transcriber's window, and whether it is a piano or only sounds like one."""
    is_piano = chance.random() < 0.45
    ensemble = str(chance.choice(("solo piano", "solo piano", "piano trio") if is_piano else _LIKE_A_PIANO))
    return on_tape(chance, played(chance, stems, ensemble)[: TRIAL_STEPS * STEP_SAMPLES]), is_piano
