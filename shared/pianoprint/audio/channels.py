"""Mixing channels to one, so that a dead or phase-inverted channel cannot silence the others."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.audio.formats import RATE

# Two channels this opposed lose 10 dB in their sum. Spaced microphones seldom are, for a whole second.
_OPPOSED = -0.8
_DEAD = 1e-3  # of the loudest channel's power
_STRONG = 0.1  # of the same
_TURN = RATE // 200  # samples over which a channel is turned round, so that no click is taken for a note
_WORTH_SAYING = 5 * RATE  # samples


def mixed(blocks: Iterable[Floats], warnings: list[str]) -> Iterator[Floats]:
    """From blocks of shape (samples, channels) and about a second long, as many mono samples."""
    total = inverted = 0
    for channels, run in groupby(blocks, lambda block: block.shape[1]):
        if channels == 1:
            yield from (block[:, 0] for block in run)
            continue
        for block, cancelling in _in_phase(run, channels):
            total, inverted = total + len(block), inverted + cancelling * len(block)
            yield block
    if inverted > min(_WORTH_SAYING, total / 2) and inverted > total / 20:
        warnings.append("A channel is phase-inverted, for all or part of the file. It was turned round.")


def _in_phase(blocks: Iterable[Floats], channels: int) -> Iterator[tuple[Floats, bool]]:
    """Each block mixed, and whether it would have cancelled. It waits for the next, which may show a turn."""
    signs, live = np.ones(channels, np.float32), np.zeros(channels, np.bool_)
    held, was_cancelling = np.zeros((channels, 0), np.float32), False
    for block in chain((block.T for block in blocks), [held]):
        block, cancelling = np.ascontiguousarray(block) * signs[:, None], False
        if block.size:
            centred = block - block.mean(axis=1, keepdims=True)
            power = np.einsum("ct,ct->c", centred, centred).astype(np.float64)
            live |= power > _DEAD * power.max()
            lead = int(np.argmax(power >= _STRONG * power.max()))
            likeness = np.einsum("ct,t->c", centred, centred[lead]) / (np.sqrt(power * power[lead]) + 1e-30)
            cancelling = bool((likeness * signs * signs[lead] < _OPPOSED).any())
            for channel in np.flatnonzero(likeness < _OPPOSED):
                both = np.concatenate((held, block), axis=1)
                _turn_round(both[channel], both[lead])
                held, block = np.split(both, [held.shape[1]], axis=1)
                signs[channel] *= -1
        if held.size:
            yield held.sum(axis=0) / max(int(live.sum()), 1), was_cancelling
        held, was_cancelling = block, cancelling


def _turn_round(channel: Floats, lead: Floats) -> None:
    """From the moment at which the two stop agreeing."""
    turn = int(np.argmax(np.cumsum(channel * lead)))
    channel *= np.interp(np.arange(len(channel)), (turn - _TURN, turn), (1, -1))
