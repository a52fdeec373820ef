"""Piano rolls, drawn in torch: training builds them on its device, and a served graph holds the same code.

Notes have shape (clips, notes, 4): onset and offset in seconds from the clip's start, pitch and velocity. A
note of velocity 0 is padding. Rolls have shape (clips, channels, keys, frames).
"""

import torch
from torch import Tensor, nn

from pianoprint.performance.fidelity import ONSET_GRID

LOWEST, KEYS = 21, 88
SECONDS, FRAME = 30.0, 0.01
FRAMES, SLOTS = round(SECONDS / FRAME), round(SECONDS / ONSET_GRID)
EDGE = 5e-5  # seconds: a time half way between two frames goes to the later, as with onset slots
SMALLEST_CHORD = 3
DRAWS = 4096  # random keys, which repeat only in a clip of more notes than anyone can play


def frame_of(seconds: Tensor, frame: float) -> Tensor:
    return torch.floor((seconds + (frame / 2 + EDGE)) / frame)


def key_of(notes: Tensor) -> Tensor:
    return (notes[..., 2] - LOWEST).clamp(0, KEYS - 1)


def paint(key: Tensor, start: Tensor, stop: Tensor, level: Tensor, frames: int) -> Tensor:
    """One channel, with the highest level as 1. Notes that overlap on a key get their mean level.

    Only each note's two ends are written, and a running sum fills in between, so length costs nothing.
    """
    start = start.clamp(0, frames - 1)
    stop = torch.maximum(stop, start + 1).clamp(max=frames)
    ends = (torch.cat((key, key), dim=1) * (frames + 1) + torch.cat((start, stop), dim=1)).long()

    def sounding(value: Tensor) -> Tensor:
        changes = value.new_zeros((value.shape[0], KEYS * (frames + 1)))
        changes = changes.scatter_add(1, ends, torch.cat((value, -value), dim=1))
        return changes.reshape(-1, 1, KEYS, frames + 1).cumsum(dim=3)[..., :frames]

    loudest = level.amax(dim=1).clamp(min=1).reshape(-1, 1, 1, 1)
    return sounding(level) / (sounding((level > 0).float()).clamp(min=1) * loudest)


def piano_roll(notes: Tensor, frame: float = FRAME, frames: int = FRAMES) -> Tensor:
    """The paper's roll: velocity against the clip's loudest."""
    start, stop = frame_of(notes[..., 0], frame), frame_of(notes[..., 1], frame)
    return paint(key_of(notes), start, stop, notes[..., 3], frames)


class DomainRolls(nn.Module):
    """The paper's melody, harmony, rhythm and dynamics rolls, as four channels.

    Random keys are drawn afresh in training. Otherwise they are always the same, so that an answer repeats.
    """

    def __init__(self) -> None:
        super().__init__()
        self.draws: Tensor
        draws = torch.randint(KEYS, (DRAWS,), generator=torch.Generator().manual_seed(0))
        self.register_buffer("draws", draws.float())

    def forward(self, notes: Tensor) -> Tensor:
        key, velocity = key_of(notes), notes[..., 3]
        real = (velocity > 0).float()
        slot = frame_of(notes[..., 0], ONSET_GRID).clamp(0, SLOTS - 1).long()
        empty = notes.new_zeros((notes.shape[0], SLOTS))
        size = empty.scatter_add(1, slot, real)
        struck, chord = (size > 0).float(), (size >= SMALLEST_CHORD).float()
        top = empty.scatter_reduce(1, slot, key * real, "amax")
        melody = paint(top, *_evenly(struck), struck, FRAMES)
        start, stop = _evenly(chord)
        harmony = paint(
            key, start.gather(1, slot), stop.gather(1, slot), real * chord.gather(1, slot), FRAMES
        )

        if self.training:
            scattered = torch.floor(torch.rand_like(key) * KEYS).clamp(max=KEYS - 1)
        else:
            scattered = self.draws[torch.arange(key.shape[1], device=key.device) % DRAWS].expand_as(key)
        start, stop = (frame_of(notes[..., side], FRAME).clamp(0, FRAMES) for side in (0, 1))
        rhythm = paint(scattered, *_without_pitch(start, stop, real), FRAMES)
        place, loudness, kept = _without_pitch(slot.float(), velocity, real)
        start, stop = (edge.gather(1, place.clamp(max=SLOTS - 1).long()) for edge in _evenly(struck))
        dynamics = paint(scattered, start, stop, loudness * kept, FRAMES)
        return torch.cat((melody, harmony, rhythm, dynamics), dim=1)


def _evenly(chosen: Tensor) -> tuple[Tensor, Tensor]:
    """Each slot's first frame and the one after its last, when the chosen slots share the roll equally."""
    rank, count = chosen.cumsum(dim=1), chosen.sum(dim=1, keepdim=True).clamp(min=1)
    return torch.floor(((rank - 1) * FRAMES + 0.5) / count), torch.floor((rank * FRAMES + 0.5) / count)


def _without_pitch(first: Tensor, second: Tensor, real: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Notes sorted by two whole numbers, with padding last.

    They arrive with each chord in order of pitch, which would decide who gets which random key.
    """
    base = FRAMES + 1
    order = torch.sort(torch.where(real > 0, first * base + second, float(base * base)), dim=1).indices
    return first.gather(1, order), second.gather(1, order), real.gather(1, order)
