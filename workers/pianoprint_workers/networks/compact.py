"""A residual network on a 100 ms roll, small enough to train on two cores.

A roll is almost empty, so the first, very tall convolution is worked out only where a key is struck.
Each key has its own bias, which keeps the register when the outputs are summed over pitch. Residual blocks
then follow them along time.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pianoprint.performance.fidelity import ONSET_GRID
from pianoprint_workers.networks.rolls import KEYS, SLOTS, frame_of, key_of, piano_roll
from pianoprint_workers.networks.tower import Block, convolution

REACH = 14  # semitones that the first kernel sees above and below a note
SPAN = 3  # slots that it sees before and after
STRIDE = 4  # slots in each step of the blocks
FILTERS, WIDTH, BLOCKS, POOLED = 224, 128, 2, 512
DROPOUT = 0.1


class Compact(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.width = POOLED
        self.kernel = nn.Parameter(0.1 * torch.randn(FILTERS, 2 * SPAN + 1, 2 * REACH + 1, 2))
        self.keys = nn.Embedding(KEYS, FILTERS)
        nn.init.normal_(self.keys.weight, std=0.1)
        self.body = nn.Sequential(
            convolution(FILTERS, WIDTH, 1),
            nn.ReLU(),
            *(Block(WIDTH, 0) for _ in range(BLOCKS)),
            convolution(WIDTH, POOLED, 1),
            nn.ReLU(),
        )
        self.even = nn.Sequential(nn.BatchNorm1d(POOLED), nn.Dropout(DROPOUT))
        self.slots = SLOTS  # training may set fewer, for shorter clips

    def forward(self, notes: Tensor) -> Tensor:
        """(clips, notes, 4) to (clips, width)."""
        clips, steps = notes.shape[0], -(-self.slots // STRIDE)
        key, real = key_of(notes).long(), (notes[..., 3] > 0).float()
        slot = frame_of(notes[..., 0], ONSET_GRID).clamp(0, self.slots - 1).long()
        struck = notes.new_zeros((clips, self.slots * KEYS)).scatter_add(1, slot * KEYS + key, real)
        held = piano_roll(notes, ONSET_GRID, self.slots)[:, 0].transpose(1, 2)
        roll = torch.stack((struck.clamp(max=1).reshape(held.shape), held), dim=3)
        roll = functional.pad(roll, (0, 0, REACH, REACH, SPAN, SPAN))

        clip = torch.arange(clips, device=notes.device)[:, None].expand_as(key)
        clip, slot, key, real = (part.flatten() for part in (clip, slot, key, real))
        if self.training and not notes.is_cuda:  # a GPU would lose more by waiting for the count
            clip, slot, key, real = (part[real > 0] for part in (clip, slot, key, real))
        _, rows, keys, channels = roll.shape
        window = torch.arange(roll[0, : 2 * SPAN + 1].numel(), device=notes.device)
        window = window.reshape(-1, keys, channels)[:, : 2 * REACH + 1].flatten()
        patches = roll.flatten()[(((clip * rows + slot) * keys + key) * channels)[:, None] + window]
        heard = torch.relu(patches @ self.kernel.flatten(1).T + self.keys(key)).float() * real[:, None]

        step = clip * steps + slot // STRIDE
        summed = heard.new_zeros((clips * steps, FILTERS))
        summed = summed.scatter_add(0, step[:, None].expand_as(heard), heard)
        features = self.body(summed.reshape(clips, 1, steps, -1).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[
            :, 0
        ]
        # Silence has no say, so that a clip which ends early sounds like any other.
        say = real.new_zeros(clips * steps).scatter_add(0, step, real).clamp(max=1).reshape(clips, steps, 1)
        pooled: Tensor = self.even((features * say).sum(dim=1) / say.sum(dim=1).clamp(min=1))
        return pooled
