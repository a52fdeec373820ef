"""What a note network is told about each note.

A view turns notes of shape (batch, notes, 4), in order of onset, into a few small integers a note. It is part
of the exported graph, so training and serving share it and a stored model never depends on the installed
release. Columns are onset and offset in seconds, pitch and velocity.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from pianoprint.performance.fidelity import CHORD_GAP, ONSET_GRID


@dataclass(frozen=True)
class Trait:
    """One integer a note, from 0 to `size - 1`."""

    value: Tensor
    size: int


def bucket(value: Tensor, low: int, high: int) -> Trait:
    return Trait((torch.floor(value + 0.5).clamp(low, high) - low).long(), high - low + 1)


def previous(value: Tensor, steps: int = 1) -> Tensor:
    return torch.cat((value[:, :steps], value[:, :-steps]), dim=1)


def signed_log(value: Tensor) -> Tensor:
    return torch.sign(value) * torch.log(1 + value.abs())


class Chords:
    """Notes grouped into chords, and put in order from the bottom of each chord to its top."""

    def __init__(self, notes: Tensor, begins: Tensor) -> None:
        """`begins` is true for each note that begins a new chord."""
        number = torch.cumsum(begins.float(), dim=1)
        order = torch.sort(number * 128 + notes[..., 2], dim=1).indices
        self.onset, self.offset, self.pitch, self.velocity = (
            notes[..., i].gather(1, order) for i in range(4)
        )
        self.begins = begins.float()
        self.number = number.long()

    def _each(self, value: Tensor, reduce: str, start: float) -> Tensor:
        return torch.full_like(value, start).scatter_reduce(1, self.number, value, reduce)

    def lowest(self, value: Tensor) -> Tensor:
        return self._each(value, "amin", 1e6)

    def highest(self, value: Tensor) -> Tensor:
        return self._each(value, "amax", -1e6)

    def total(self, value: Tensor) -> Tensor:
        return self._each(value, "sum", 0)

    def of(self, per_chord: Tensor, step: int = 0) -> Tensor:
        """For each note, the value of its own chord, or of the chord `step` later."""
        number = self.number
        if step:
            number = torch.minimum((number + step).clamp(min=0), number[:, -1:])
        return per_chord.gather(1, number)


def pitch_traits(chords: Chords) -> list[Trait]:
    pitch, bottom, top = chords.pitch, chords.lowest(chords.pitch), chords.highest(chords.pitch)
    size = chords.of(chords.total(torch.ones_like(pitch))).clamp(max=8)
    return [
        bucket(pitch, 21, 108),
        bucket(pitch - previous(pitch), -36, 36),
        bucket(pitch - previous(pitch, 2), -30, 30),
        bucket(pitch - chords.of(bottom), 0, 48),
        bucket(pitch - chords.of(top, -1), -30, 30),
        bucket(pitch - chords.of(bottom, -1), -24, 36),
        bucket(2 * size + (pitch == chords.of(top)).float(), 2, 17),
    ]


def in_slots(notes: Tensor) -> Chords:
    """Chords by onset slot, with times counted in slots."""
    snapped = torch.cat((torch.floor(notes[..., :2] / ONSET_GRID + 0.5), notes[..., 2:]), dim=2)
    return Chords(snapped, snapped[..., 0] > previous(snapped[..., 0]))


def coarse_view(notes: Tensor) -> list[Trait]:
    """What is played: pitches on a 100 ms grid, which every transcription has."""
    chords = in_slots(notes)
    slot = chords.lowest(chords.onset)
    return [
        *pitch_traits(chords),
        bucket(6 * torch.log(1 + chords.onset - previous(chords.onset)), 0, 20),
        bucket(6 * torch.log(1 + (chords.offset - chords.onset).clamp(min=0)), 0, 23),
        bucket(3 * signed_log(chords.offset - chords.of(slot, 1)), -7, 11),
    ]


def standardised(velocity: Tensor) -> Tensor:
    """Velocities against their own mean and spread, so that a louder or softer transfer reads the same."""
    centred = velocity - velocity.mean(dim=1, keepdim=True)
    return centred / (torch.sqrt((centred * centred).mean(dim=1, keepdim=True)) + 1e-2)


def fine_view(notes: Tensor) -> list[Trait]:
    """How it is played: the same pitches with exact timing and velocity."""
    chords = Chords(notes, notes[..., 0] - previous(notes[..., 0]) > CHORD_GAP)
    struck = chords.lowest(chords.onset)
    before, now, after = (chords.of(struck, step) for step in (-1, 0, 1))
    loudness = standardised(chords.velocity)
    return [
        *pitch_traits(chords),
        bucket(8 * torch.log(1 + chords.begins * (now - before) / 0.04), 0, 35),
        bucket(6 * torch.log(1 + (chords.offset - chords.onset).clamp(min=0) / 0.04), 0, 29),
        bucket(3 * signed_log((chords.offset - after) / 0.03), -10, 14),
        bucket(4 * torch.log(1 + (chords.onset - now) / 0.012), 0, 11),
        bucket(7 * signed_log(torch.log((after - now + 0.01) / (now - before + 0.01)) * 2), -13, 13),
        bucket(4 * loudness, -12, 10),
        bucket(4 * (loudness - previous(loudness)), -12, 12),
    ]


VIEWS = {"coarse": coarse_view, "fine": fine_view}
