"""What an explanation costs, and whether the passages that it names are the ones that the model went by."""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import pianoprint
from benchmarks.recordings import sample
from pianoprint.attribution.hearing import Hearing
from pianoprint.attribution.model import PerformerModel
from pianoprint.explanation.answer import Passage
from pianoprint.explanation.explain import explain_recording
from pianoprint.explanation.leads import Contest, Weigher
from pianoprint.performance.recording import Recording, read_recording
from pianoprint.settings import read_settings
from pianoprint.store.registry import Registry

ROUNDS, DRAWS = 3, 5


@dataclass(frozen=True)
class Deletions:
    """The lead, and how far it falls when passages are deleted and the rest is heard afresh."""

    lead: float
    share: float  # of the notes, in the passages named for the performer
    named: float
    random: float
    against: float


def deletions(recording: Recording, model: PerformerModel, rng: np.random.Generator) -> Deletions:
    answer, notes = explain_recording(recording, model), recording.struck
    weigher = Weigher.of(model, notes)
    contest = Contest.among(model.performers.index(answer.performer), len(model.performers))

    def inside(passages: Sequence[Passage]) -> np.ndarray:
        edges = np.sort([edge for passage in passages for edge in (passage.start, passage.end)])
        return np.asarray(np.searchsorted(edges, notes.onset, side="right") % 2 == 1)

    def fall(deleted: np.ndarray) -> float:
        evidence, _ = Hearing.of(Recording.of(notes[~deleted]).struck, model.scorer).together()
        return answer.lead - float(contest.lead(weigher.logits(evidence))[0])

    # The same stretches, with as many notes in each, moved round the recording by a random amount.
    named = inside(answer.passages_for)
    random = np.mean([fall(np.roll(named, shift)) for shift in rng.integers(len(notes), size=DRAWS)])
    against = fall(inside(answer.passages_against))
    return Deletions(answer.lead, float(named.mean()), fall(named), float(random), against)


def core_seconds(call: Callable[..., object], midi: bytes, model: str) -> float:
    """Processor time, which a busy machine disturbs least."""
    times = []
    for _ in range(ROUNDS):
        began = time.process_time()
        call(midi, model=model)
        times.append(time.process_time() - began)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="MIDI files to use instead of the sample")
    parser.add_argument("--recordings", type=int, default=40, help="the size of the sample (default 40)")
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    files = [path.read_bytes() for path in arguments.paths or sample(arguments.recordings)]
    model, rng = Registry(read_settings().home).load(arguments.model), np.random.default_rng(0)

    calls = (pianoprint.attribute, pianoprint.explain)
    costs = np.array([[core_seconds(call, midi, arguments.model) for call in calls] for midi in files])
    tried = [deletions(read_recording(midi), model, rng) for midi in files]
    lead, share, named, random, against = np.array([list(vars(each).values()) for each in tried]).T
    ratios = costs[:, 1] / costs[:, 0]
    print(f"{len(files)} recordings, model {model.name}@{model.version}")
    print(
        "attribution {:.1f} ms, explanation {:.1f} ms at the median".format(*1000 * np.median(costs, axis=0))
    )
    print(f"cost              {np.median(ratios):.1f} attributions at the median, {ratios.max():.1f} at most")
    print(
        f"mean lead         {lead.mean():.2f} (log odds); named passages hold {share.mean():.0%} of the notes"
    )
    for what, falls in (("named for", named), ("random", random), ("named against", against)):
        error = falls.std() / np.sqrt(len(falls))
        print(f"{what:18}deleting them changes the lead by {-falls.mean():+.2f} (standard error {error:.2f})")
    print(f"named lower it more than random ones in {(named > random).sum()} of {len(files)} recordings")


if __name__ == "__main__":
    main()
