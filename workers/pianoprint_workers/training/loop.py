"""The optimisation loop that every network shares: schedule, mixed precision, checkpoints and progress."""

import io
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor, nn

from pianoprint_workers.training.muon import Muon
from pianoprint_workers.training.signals import sigterm_deferred

Progress = Callable[[int, float], None]  # steps done, and the latest loss
REPORT_SECONDS = 1.0
CHECKPOINT_SECONDS = 5.0
CHECKPOINT_SHARE = 0.02  # of the time, at most: a large network's are slow to write
QUEUED_STEPS = 16  # how far the host may run ahead of a GPU when the clock sets the rate

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float = 4e-3
    decay: float = 0.1
    # Muon is for the filters, with AdamW for the rest.
    method: Literal["muon", "adamw", "adam", "sgd"] = "muon"
    seconds: float = math.inf  # the schedule is squeezed into this time, if its steps would take longer

    def share(self, step: int, spent: float) -> float:
        return max(step / self.steps, spent / self.seconds)

    def rate_at(self, step: int, spent: float = 0.0) -> float:
        """A short warm-up, then a cosine down to nothing."""
        place = max(step, self.steps * spent / self.seconds)
        warm = min(1.0, (place + 1) / (0.03 * self.steps + 1))
        return self.rate * warm * (1 + math.cos(math.pi * place / self.steps)) / 2


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def save(tensors: object, path: Path) -> None:
    """All or nothing. Writing the bytes here turns a full disk into an OSError that says so."""
    buffer, partial = io.BytesIO(), path.with_suffix(".partial")
    torch.save(tensors, buffer)
    partial.write_bytes(buffer.getbuffer())
    partial.replace(path)


def replayed(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """Record a step as a CUDA graph: a small network otherwise waits on Python to launch its kernels."""
    side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()

    def replay() -> Tensor:
        graph.replay()
        return loss

    return replay


def _optimisers(network: nn.Module, schedule: Schedule, rate: Tensor) -> list[torch.optim.Optimizer]:
    weights, on_gpu = list(network.parameters()), rate.is_cuda
    if schedule.method == "sgd":
        return [torch.optim.SGD(weights, lr=rate, momentum=0.9, weight_decay=schedule.decay, fused=True)]
    if schedule.method == "adam":
        return [
            torch.optim.Adam(weights, lr=rate, weight_decay=schedule.decay, fused=True, capturable=on_gpu)
        ]
    groups = [
        {"params": [p for p in weights if p.dim() == 2], "weight_decay": schedule.decay},
        {"params": [p for p in weights if p.dim() < 2], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, lr=rate, betas=(0.9, 0.98), fused=True, capturable=on_gpu)
    if schedule.method == "adamw":
        return [adam]
    return [adam, Muon([p for p in weights if p.dim() > 2], rate, schedule.decay)]


def optimise(
    network: nn.Module,
    loss_of_batch: Callable[[], Tensor],
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    progress: Progress = lambda step, loss: None,
) -> tuple[int, float]:
    """Train `network` in place, going on from `checkpoint` if it exists. Gives its steps and seconds."""
    device = next(network.parameters()).device
    on_gpu = device.type == "cuda"
    torch.backends.cudnn.benchmark = True
    rate = torch.zeros((), device=device)
    optimisers = _optimisers(network, schedule, rate)
    done, spent = 0, 0.0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        network.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(
                {"state": state, "param_groups": optimiser.state_dict()["param_groups"]}
            )
        for group in optimisers[0].param_groups:
            group["lr"] = rate
        done, spent = saved["done"], saved.get("seconds", 0.0)  # kept only under a time limit
        log.info("Going on from the checkpoint at step %d of %d.", done, schedule.steps)
        torch.manual_seed(torch.initial_seed() + done)  # or the first batches would be drawn again

    def step() -> Tensor:
        network.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu, cache_enabled=False):
            loss = loss_of_batch()
        loss.backward()  # type: ignore[no-untyped-call]
        for optimiser in optimisers:
            optimiser.step()
        return loss.detach()

    network.train()
    # The paper's networks are large enough to keep a GPU busy without a recorded graph.
    run = replayed(step) if on_gpu and schedule.method == "muon" and done < schedule.steps else step
    reported = time.monotonic()
    began, due, timed = reported - spent, reported + CHECKPOINT_SECONDS, math.isfinite(schedule.seconds)
    with sigterm_deferred() as terminated:
        while schedule.share(done, spent) < 1:
            rate.fill_(schedule.rate_at(done, spent))
            loss = run()
            done += 1
            if on_gpu and timed and done % QUEUED_STEPS == 0:
                torch.cuda.synchronize()
            now = time.monotonic()
            spent = now - began
            last = schedule.share(done, spent) >= 1
            leaving = terminated.is_set()
            if checkpoint and (last or leaving or now > due):
                states = [optimiser.state_dict()["state"] for optimiser in optimisers]
                clock = {"seconds": spent} if timed else {}
                save(
                    {"network": network.state_dict(), "optimisers": states, "done": done, **clock}, checkpoint
                )
                due = now + max(CHECKPOINT_SECONDS, (time.monotonic() - now) / CHECKPOINT_SHARE)
            if last or leaving or now - reported > REPORT_SECONDS:
                progress(done, float(loss))
                reported = now
            if leaving:
                break
    network.eval()
    return done, spent
