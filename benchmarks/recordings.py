"""The recordings that the benchmarks use."""

import csv
import random
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"


def listed_recordings() -> list[dict[str, str]]:
    if not DATA.is_dir():
        raise SystemExit("This benchmark needs ../shared/data.")
    with (DATA / "recordings.csv").open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def sample(count: int) -> list[Path]:
    """The same validation recordings on every run, or the example where the data is absent."""
    if not DATA.is_dir():
        print("../shared/data is absent, so the one recording is examples/blues.mid.", file=sys.stderr)
        return [ROOT / "examples" / "blues.mid"]
    paths = sorted(row["path"] for row in listed_recordings() if row["split"] == "validation")
    return [DATA / path for path in random.Random(0).sample(paths, min(count, len(paths)))]
