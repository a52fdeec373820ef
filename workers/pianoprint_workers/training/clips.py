"""The paper's clips and their augmentation, drawn on the training device."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from pianoprint.performance.fidelity import ONSET_GRID
from pianoprint_workers.networks.rolls import KEYS, LOWEST, frame_of
from pianoprint_workers.training.packed import TICK, PackedCorpus

AUGMENTED = 0.5  # of the clips
SEMITONES, STRETCH, VELOCITY = 6, 0.2, 12
PASSES = 16  # through each take with new hops, since the clips are listed once for all epochs
FULLEST = 0.999  # the share of clips whose notes all fit in a batch; the rest end early


class Clips:
    """Clips begin `seconds` apart or, with augmentation, from half of that to all of it."""

    def __init__(
        self,
        corpus: PackedCorpus,
        takes: Sequence[int],
        performers: Sequence[str],
        device: torch.device,
        *,
        seconds: float,
        augment: bool = False,
        coarsened: float = 0.0,
    ) -> None:
        self._seconds, self._augment, self._coarsened = seconds, augment, coarsened
        rng, passes = np.random.default_rng(torch.initial_seed()), PASSES if augment else 1
        versions = Counter(corpus.takes[i].recording for i in takes)
        listed = []
        for place in takes:
            take, first = corpus.takes[place], corpus.bounds[place]
            onset = np.cumsum(corpus.gap[first : corpus.bounds[place + 1]], dtype=np.int64) * TICK
            hops = rng.uniform(0.5 if augment else 1, 1, (passes, int(2 * onset[-1] / seconds) + 2))
            starts = seconds * (
                hops.cumsum(axis=1) - hops[:, :1] * (rng.random((passes, 1)) if augment else 1)
            )
            starts = np.append(starts[starts < onset[-1] - seconds / 2], [] if onset[-1] > 2 * seconds else 0)
            begin = np.searchsorted(onset, starts)
            size = np.searchsorted(onset, onset[begin] + seconds / (1 - STRETCH * augment)) - begin
            facts = (place, performers.index(take.performer), take.coarse, versions[take.recording])
            listed.append(np.column_stack((first + begin, size, np.tile(facts, (len(begin), 1)))))
        table = np.concatenate(listed)
        self._first, self._size, self.take, self.label, self._coarse, _ = torch.as_tensor(
            table.T, device=device
        )
        weight = 1 / table[:, -1]  # a recording counts once, however many transcriptions it has
        self._cumulative = torch.as_tensor(np.cumsum(weight) / weight.sum(), device=device)
        self._notes = torch.as_tensor(corpus.columns(), device=device)
        self._place = torch.arange(int(np.quantile(table[:, 1], FULLEST, method="higher")), device=device)
        self.in_epoch = float(weight.sum() / passes)

    def draw(self, batch: int) -> tuple[Tensor, Tensor]:
        """Notes (batch, notes, 4) and performers (batch,)."""
        lots = torch.rand(batch, device=self.label.device, dtype=torch.float64)
        chosen = torch.searchsorted(self._cumulative, lots).clamp(max=len(self.label) - 1)
        return self.notes(chosen), self.label[chosen]

    def notes(self, chosen: Tensor) -> Tensor:
        def uniform(columns: int = 1) -> Tensor:
            return torch.rand(len(chosen), columns, device=chosen.device)

        changed = uniform() < AUGMENTED * self._augment

        def within(limit: float, columns: int = 1) -> Tensor:
            return (2 * uniform(columns) - 1) * limit * changed

        index = (self._first[chosen, None] + self._place).clamp(max=len(self._notes) - 1)
        gap, duration, pitch, velocity = self._notes[index].unbind(2)
        onset, coarse = gap.cumsum(dim=1) - gap[:, :1], self._coarse[chosen, None] > 0
        # Stretched as it is, a grid would round to a regular limp, so each slot is first given a likely time.
        slot = frame_of(onset, ONSET_GRID).clamp(max=round(2 * self._seconds / ONSET_GRID)).long()
        nudge = within(0.35 * ONSET_GRID, round(2 * self._seconds / ONSET_GRID) + 1).gather(1, slot)
        stretch = 1 + within(STRETCH)
        onset = (
            torch.where(coarse, onset + nudge, onset + (uniform() - 0.5) * ONSET_GRID * self._augment)
            * stretch
        )
        offset = onset + duration * stretch
        pitch = pitch + torch.round(within(SEMITONES + 0.5))
        velocity = (velocity + torch.round(within(VELOCITY + 0.5, len(self._place)))).clamp(1, 127)

        coarse = coarse | (uniform() < self._coarsened)
        snapped = frame_of(onset, ONSET_GRID) * ONSET_GRID
        offset = torch.where(
            coarse, torch.maximum(frame_of(offset, ONSET_GRID) * ONSET_GRID, snapped + ONSET_GRID), offset
        )
        onset, velocity = torch.where(coarse, snapped, onset), torch.where(coarse, 64.0, velocity)
        kept = (self._place < self._size[chosen, None]) & (snapped < self._seconds - ONSET_GRID / 2)
        kept &= (pitch >= LOWEST) & (pitch < LOWEST + KEYS)
        return torch.stack((onset, offset, pitch, velocity * kept), dim=2)
