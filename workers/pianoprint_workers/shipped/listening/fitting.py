"""Fits the two small classifiers, and gives them as plain arrays."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

from pianoprint.arrays import Floats, Ints
from pianoprint.audio.piano import KINDS

HIDDEN = 96


def fit_survey(cues: Floats, kinds: Ints, *, epochs: int = 12) -> dict[str, Floats]:
    """Cues are dropped and jittered at random, as real sound will differ from generated sound in some."""
    torch.manual_seed(0)
    mean, spread = cues.mean(axis=0), cues.std(axis=0) + 1e-3
    inputs, truth = torch.from_numpy((cues - mean) / spread), torch.from_numpy(kinds)
    first, second = nn.Linear(cues.shape[1], HIDDEN), nn.Linear(HIDDEN, len(KINDS))
    network = nn.Sequential(nn.Dropout(0.15), first, nn.ReLU(), nn.Dropout(0.1), second)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    batches = [batch for _ in range(epochs) for batch in torch.split(torch.randperm(len(truth)), 512)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.008, total_steps=len(batches))
    for batch in batches:
        scores = network(inputs[batch] + 0.2 * torch.randn(len(batch), cues.shape[1]))
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(scores, truth[batch], label_smoothing=0.01))
        optimiser.step()
        schedule.step()
    layers = {
        "hidden": first.weight.T,
        "hidden_bias": first.bias,
        "out": second.weight.T,
        "out_bias": second.bias,
    }
    return {"mean": mean, "spread": spread} | {name: part.detach().numpy() for name, part in layers.items()}


def fit_confirm(evidence: Floats, is_piano: Ints) -> dict[str, Floats]:
    mean, spread = evidence.mean(axis=0), evidence.std(axis=0) + 1e-3
    fitted = LogisticRegression(C=0.5, class_weight="balanced").fit((evidence - mean) / spread, is_piano)
    weights = fitted.coef_[0] / spread
    return {"notes": weights, "notes_bias": np.asarray(fitted.intercept_[0] - mean @ weights)}
