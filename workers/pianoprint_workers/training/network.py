"""Trains a `notes` model's towers: a rehearsal that leaves some music out, and then a stage on all of it.

On a machine with only torch and NumPy, this does the long part of the `network` recipe ahead of it:

    python -m pianoprint_workers.training.network WORK --view fine --steps 20000 --batch 256
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from pianoprint_workers.networks.tower import Shape, Tower
from pianoprint_workers.training.crops import Augmentation, Crops
from pianoprint_workers.training.holdout import hold_out
from pianoprint_workers.training.loop import Schedule, best_device, save
from pianoprint_workers.training.packed import PackedCorpus
from pianoprint_workers.training.towers import TowerPlan, fit_tower

VIEWS = ("coarse", "fine")
STAGES = ("rehearsal", "final")
LONG_RUN = 1_000_000  # crops: past this a tower starts to learn recordings by heart, and needs harder ones
Report = Callable[[str, int, float], None]  # stage, steps done, loss


def plan_for(view: str, steps: int, batch: int) -> TowerPlan:
    if steps * batch > LONG_RUN:
        return TowerPlan(view, Schedule(steps), batch=batch)
    gentle = Augmentation(semitones=3, transposed=0.6, stretch=0.1, missing=0.08, wrong=0.01)
    return TowerPlan(
        view,
        Schedule(steps),
        Shape(dropout=0),
        gentle,
        batch,
        length=192,
        parts=2,
        dropout=0,
        trait_dropout=0,
    )


def train_view(
    corpus: PackedCorpus, plan: TowerPlan, work: Path, *, seed: int, report: Report
) -> list[Tower]:
    """One view's tower after each stage. A stage whose weights are in `work` is not trained again."""
    performers = sorted({take.performer for take in corpus.takes})
    roles = {"rehearsal": hold_out(corpus.takes, seed=seed), "final": ["train"] * len(corpus.takes)}
    audible = [plan.view != "fine" or not take.coarse for take in corpus.takes]
    towers: list[Tower] = []
    for stage in STAGES:
        torch.manual_seed(seed + len(towers))
        tower, weights = Tower(plan.view, plan.shape, len(performers)), work / f"{stage}-{plan.view}.pt"
        if not weights.exists():
            if towers:
                tower.load_state_dict(towers[-1].state_dict())
            takes = [i for i, role in enumerate(roles[stage]) if role == "train"]
            takes = [i for i in takes if audible[i]] or takes
            crops = Crops(corpus, takes, performers, best_device())
            checkpoint = weights.with_suffix(".checkpoint")
            fit_tower(tower, crops, plan, checkpoint=checkpoint, progress=partial(report, stage))
            save(tower.cpu().state_dict(), weights)
        tower.load_state_dict(torch.load(weights, weights_only=True))
        towers.append(tower.eval())
    return towers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, help="the folder that holds corpus.npz, and gets the weights")
    parser.add_argument("--view", choices=VIEWS, required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--batch", type=int, required=True)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    corpus = PackedCorpus.load(asked.work / "corpus.npz")
    plan = plan_for(asked.view, asked.steps, asked.batch)
    train_view(corpus, plan, asked.work, seed=asked.seed, report=partial(print, asked.view, flush=True))


if __name__ == "__main__":
    main()
