"""Fits the filter of silent keys, to what the whole network finds in generated piano music."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import signal
from torch import nn

from pianoprint.arrays import Floats
from pianoprint.audio.formats import RATE
from pianoprint.audio.network.encoder import FRAMES_PER_STEP, KEYS, STEPS, WIDTH
from pianoprint.audio.network.notes import Network
from pianoprint.audio.network.spectrum import HOP
from pianoprint.audio.network.windows import WINDOW
from pianoprint_workers.shipped.listening.scenes import played
from pianoprint_workers.shipped.listening.stems import Stems
from pianoprint_workers.shipped.listening.wear import on_tape

WINDOWS, HIDDEN, UPDATES = 24, 32, 1000


def key_weights(stems: Stems) -> dict[str, Floats]:
    chance, network = np.random.default_rng(3), Network()
    examples = []
    for number in range(WINDOWS):
        ensemble = "solo piano" if number % 4 else "piano trio"
        sound = np.concatenate([played(chance, stems, ensemble) for _ in range(2)])
        sound = on_tape(chance, sound) if number % 2 else sound
        examples.append(_examples(network, signal.resample_poly(sound, 4, 1)[:WINDOW]))
    tokens, struck = zip(*examples, strict=True)
    return _fit(np.concatenate(tokens), np.concatenate(struck))


def _examples(network: Network, window: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The tokens at the strikes and along the silent keys, and which are strikes."""
    seen = []

    def keep_all(tokens: Floats) -> NDArray[np.bool_]:
        seen.append(tokens)
        return np.ones(len(KEYS), np.bool_)

    struck = np.zeros((STEPS, len(KEYS)), np.bool_)
    with ThreadPoolExecutor(2) as cores:
        for note in network.notes_in(window.astype(np.float32), cores, keep_all):
            struck[int(max(note.onset, 0) * RATE / HOP / FRAMES_PER_STEP), note.pitch - KEYS[0]] = True
    used = struck | ~struck.any(axis=0)
    return seen[0][used], struck[used]


def _fit(tokens: Floats, struck: NDArray[np.bool_]) -> dict[str, Floats]:
    torch.manual_seed(0)
    mean, spread = tokens.mean(axis=0), tokens.std(axis=0)
    inputs, truth = torch.from_numpy((tokens - mean) / spread), torch.from_numpy(struck).float()
    first, second = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, 1)
    network = nn.Sequential(first, nn.ReLU(), second)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.005, total_steps=UPDATES)
    for batch in torch.randint(len(truth), (UPDATES, 768)):
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(network(inputs[batch])[:, 0], truth[batch])
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
    hidden, hidden_bias, out, out_bias = (part.detach().numpy() for part in network.parameters())
    hidden = (hidden / spread).T
    return {"hidden": hidden, "hidden_bias": hidden_bias - mean @ hidden, "out": out[0], "out_bias": out_bias}
