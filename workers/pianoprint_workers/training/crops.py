"""Random, augmented runs of notes, drawn on the training device so that a GPU never waits for data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pianoprint.performance.fidelity import ONSET_GRID
from pianoprint_workers.training.packed import PackedCorpus

SPARE = 1.5  # notes drawn for each note kept, so that a crop is still full after notes are dropped
UNSEEN = -4.0  # the log prior of a performer in a context where the corpus never has them


@dataclass(frozen=True)
class Augmentation:
    """Each share is the fraction of crops affected."""

    semitones: int = 4
    transposed: float = 0.8
    stretch: float = 0.15  # the largest change of tempo, as a log ratio
    missing: float = 0.15  # the largest share of notes dropped
    wrong: float = 0.02  # the largest share of notes moved by an octave, as transcribers do
    release: float = 0.2  # the largest change in the length of all notes, as a log ratio
    jitter: float = 0.006  # seconds
    velocity_noise: float = 3.0
    as_trio: float = 0.2  # solos that lose their bass line and pedal, as if a bassist were playing
    flat: float = 0.05  # crops with no dynamics, as from a piano roll or a harpsichord


class Crops:
    def __init__(
        self, corpus: PackedCorpus, takes: Sequence[int], performers: Sequence[str], device: torch.device
    ) -> None:
        chosen = [corpus.takes[i] for i in takes]
        label = np.array([performers.index(take.performer) for take in chosen])
        trio = np.array([take.context == "trio" for take in chosen])
        sizes = np.diff(corpus.bounds)[list(takes)]
        # A recording counts once however many transcriptions it has, and prolific performers are damped.
        versions = Counter(take.recording for take in chosen)
        weight = np.sqrt(sizes) / [versions[take.recording] for take in chosen]
        group = 2 * label + trio
        weight /= np.sqrt(np.bincount(group, weight)[group])
        share = np.bincount(group, weight, 2 * len(performers)).reshape(-1, 2).T + 1e-12

        def put(values: object) -> Tensor:
            return torch.as_tensor(np.array(values), device=device)

        self.notes = put(corpus.columns())
        self.first, self.size, self.label = put(corpus.bounds[list(takes)]), put(sizes), put(label)
        self.trio, self.coarse = put(trio), put([take.coarse for take in chosen])
        self.cumulative = put(np.cumsum(weight) / weight.sum()).float()
        # Added to the logits in training, this already says who plays in trios, so the network gains
        # nothing by learning that a trio must be one of them.
        self.log_prior = put(np.maximum(np.log(share / share.max(axis=1, keepdims=True)), UNSEEN)).float()

    def draw(self, batch: int, length: int, change: Augmentation) -> tuple[Tensor, Tensor, Tensor]:
        """Notes (batch, length, 4), performers (batch,) and log priors (batch, performers)."""
        device, drawn = self.notes.device, int(length * SPARE)

        def uniform(columns: int = 1) -> Tensor:
            return torch.rand(batch, columns, device=device)

        def within(limit: float, columns: int = 1) -> Tensor:
            return (2 * uniform(columns) - 1) * limit

        take = torch.searchsorted(self.cumulative, uniform()).clamp(max=len(self.size) - 1)
        size, coarse, trio = self.size[take], self.coarse[take], self.trio[take]
        place = torch.arange(drawn, device=device)
        start = (uniform() * size).long()
        index = (start + place) % size
        gap, duration, pitch, velocity = self.notes[self.first[take] + index].unbind(2)
        onset = torch.cumsum(torch.where(index == 0, 0.5, gap), dim=1)

        # A coarse take is either left on its grid, or each slot is given back a plausible time before
        # stretching.
        on_grid = coarse & (uniform() < 0.5)
        slot = torch.round(onset / ONSET_GRID)
        nudge = torch.frac(torch.sin(slot * 12.9898 + uniform() * 100).abs() * 437.585) - 0.5
        shaken = onset + torch.randn_like(onset) * uniform() * change.jitter
        onset = torch.where(coarse, (slot + 0.7 * nudge) * ONSET_GRID, shaken)
        stretch = torch.exp(within(change.stretch))
        as_trio = ~trio & (uniform() < change.as_trio)
        held = duration * stretch * torch.exp(within(change.release) + within(change.release / 2, drawn))
        held = torch.where(as_trio & (held > 0.15), 0.15 * (held / 0.15) ** (0.5 + 0.4 * uniform()), held)
        onset = torch.where(on_grid, slot * ONSET_GRID, onset * stretch + uniform() * ONSET_GRID)
        offset = onset + torch.where(on_grid, duration, held)

        dropped = uniform(drawn) < uniform() * change.missing
        dropped |= as_trio & (pitch < 44 + 8 * uniform()) & (uniform(drawn) < 0.9)
        shift = torch.round(within(change.semitones + 0.5)) * (uniform() < change.transposed)
        slip = 12 * torch.sign(within(1, drawn)) * (uniform(drawn) < uniform() * change.wrong)
        pitch = (pitch + shift + slip).clamp(21, 108)
        velocity = 64 * (velocity / 64) ** torch.exp(within(0.4))
        velocity = velocity + torch.randn_like(velocity) * uniform() * change.velocity_noise
        velocity = torch.where(uniform() < change.flat, 64.0, velocity)

        kept = torch.argsort(dropped.to(torch.uint8), dim=1, stable=True)[:, :length]
        kept = kept.gather(1, torch.argsort(onset.gather(1, kept), dim=1))
        notes = torch.stack((onset, offset, pitch, velocity), dim=2).gather(
            1, kept[..., None].expand(-1, -1, 4)
        )
        return notes, self.label[take[:, 0]], self.log_prior[trio[:, 0].long()]
