"""Writes the fingerprints of the recordings that the shipped models learned from.

They lie beside the models: inside, they would change each model's version, which users may have pinned.
"""

import argparse
from pathlib import Path

import numpy as np

from pianoprint.corpus.importing import import_corpus
from pianoprint.corpus.splits import is_held_out
from pianoprint.evaluation.fingerprints import Fingerprints
from pianoprint.limits import DEFAULT_LIMITS
from pianoprint.models.folder import MANIFEST, ModelFolder, array_bytes
from pianoprint.store.registry import SHIPPED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds recordings.csv")
    listing = parser.parse_args().data / "recordings.csv"
    corpus = import_corpus(listing, limits=DEFAULT_LIMITS, fewest_recordings=1)
    takes = [
        (notes, recording.entry.performer)
        for recording in corpus.recordings
        if not is_held_out(recording.entry)
        for notes in (recording.notes, *recording.versions)
    ]
    manifests = [ModelFolder.open(path.parent).manifest for path in SHIPPED.glob(f"*/{MANIFEST}")]
    hashes = {manifest.provenance.corpus_sha256 for manifest in manifests if manifest.family == "performers"}
    arrays = Fingerprints.of(notes for notes, _ in takes).arrays() | {
        "performers": np.array([performer for _, performer in takes]),
        "corpora": np.array(sorted(hashes)),
    }
    (SHIPPED / "learned.npz").write_bytes(array_bytes(arrays))
    print(f"{len(takes):,} transcriptions, from the corpus {corpus.sha256}")


if __name__ == "__main__":
    main()
