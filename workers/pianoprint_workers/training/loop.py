"""The optimisation loop that every network shares: schedule, mixed precision, checkpoints and progress."""

import io
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from pianoprint_workers.training.muon import Muon

Progress = Callable[[int, float], None]  # steps done, and the latest loss
REPORT_SECONDS = 1.0
CHECKPOINT_SECONDS = 5.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float = 4e-3
    decay: float = 0.1

    def rate_at(self, step: int) -> float:
        """A short warm-up, then a cosine down to nothing."""
        warm = min(1.0, (step + 1) / (0.03 * self.steps + 1))
        return self.rate * warm * (1 + math.cos(math.pi * step / self.steps)) / 2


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


def optimise(
    network: nn.Module,
    loss_of_batch: Callable[[], Tensor],
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    progress: Progress = lambda step, loss: None,
) -> None:
    """Train `network` in place, going on from `checkpoint` if it exists."""
    device = next(network.parameters()).device
    on_gpu = device.type == "cuda"
    torch.backends.cudnn.benchmark = True
    rate = torch.zeros((), device=device)
    filters = [p for p in network.parameters() if p.dim() > 2]
    groups = [
        {"params": [p for p in network.parameters() if p.dim() == 2], "weight_decay": schedule.decay},
        {"params": [p for p in network.parameters() if p.dim() < 2], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, lr=rate, betas=(0.9, 0.98), fused=True, capturable=on_gpu)
    optimisers = [adam, Muon(filters, rate, schedule.decay)]
    done = 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        network.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(
                {"state": state, "param_groups": optimiser.state_dict()["param_groups"]}
            )
        for group in adam.param_groups:
            group["lr"] = rate
        done = saved["done"]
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
    run = replayed(step) if on_gpu and done < schedule.steps else step
    reported = stored = time.monotonic()
    while done < schedule.steps:
        rate.fill_(schedule.rate_at(done))
        loss = run()
        done += 1
        now, last = time.monotonic(), done == schedule.steps
        if checkpoint and (last or now - stored > CHECKPOINT_SECONDS):
            states = [optimiser.state_dict()["state"] for optimiser in optimisers]
            save({"network": network.state_dict(), "optimisers": states, "done": done}, checkpoint)
            stored = now
        if last or now - reported > REPORT_SECONDS:
            progress(done, float(loss))
            reported = now
    network.eval()
