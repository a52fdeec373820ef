"""How well `evaluate` recognises what the default model learned from, and how often it is mistaken."""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from pianoprint.corpus.splits import is_held_out
from pianoprint.evaluation.fingerprints import Fingerprints
from pianoprint.evaluation.learned import Learned
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import read_recording
from pianoprint.settings import read_settings
from pianoprint.store.registry import Registry
from pianoprint_workers.shipped.cards import Reference

SAMPLE = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    reference = Reference(parser.parse_args().data)
    learned = Learned.of("default", Registry(read_settings().home))
    training = [entry for entry in reference.entries if not is_held_out(entry)]
    entries = [training[place] for place in np.random.default_rng(0).permutation(len(training))[:SAMPLE]]
    takes = [
        [read_recording(path.read_bytes(), start=e.start, end=e.end).struck for path in (e.path, *e.versions)]
        for e in entries
    ]
    firsts = [each[0] for each in takes]

    def report(name: str, known: Learned | Fingerprints, performances: Iterable[Performance]) -> None:
        found = [known.holds(notes) for notes in performances]
        print(f"{name}: {sum(found)} of {len(found)}")

    def moved(notes: Performance) -> Performance:
        return replace(notes, onset=notes.onset + 3, offset=notes.offset + 3, pitch=notes.pitch + 2)

    report("Training recordings", learned, firsts)
    report("Transposed and delayed", learned, map(moved, firsts))
    report("30 s clips", learned, (n.between(n.onset[0] + 15, n.onset[0] + 45) for n in firsts))
    report("Transcriptions not learned", Fingerprints.of(firsts), (t for each in takes for t in each[1:]))
    report("Validation recordings, wrongly", learned, (notes for notes, _ in reference.validation))

    paths = sorted((reference.folder / "continuo/vienna4x22").rglob("*.mid"))
    written = [read_recording(path.read_bytes()).struck for path in paths]
    prints, places = Fingerprints.of(written), np.arange(len(written))
    taken = sum(prints.only(places != place).holds(notes) for place, notes in enumerate(written))
    print(f"Performances of a written piece, taken for another pianist's: {taken} of {len(written)}")


if __name__ == "__main__":
    main()
