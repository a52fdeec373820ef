"""Continuo takes, each with its score."""

import math
from pathlib import Path

import numpy as np

from pianoprint.continuo.answering import take_of
from pianoprint.continuo.corpus_listing import Listed, Listing
from pianoprint.continuo.model import PlayerModel
from pianoprint.continuo.storing import holds_takes, pack_takes, report_on_takes, require_takes
from pianoprint.continuo.take import BassLine, Take
from pianoprint.corpus.report import ImportReport, Unreadable
from pianoprint.errors import InputError
from pianoprint.families import ModelFamily, Progress
from pianoprint.families.trials import check_names, probe_recording
from pianoprint.io.files import read_sources
from pianoprint.limits import Limits
from pianoprint.models.folder import ModelFolder, damaged

MOST_SAMPLED = 20  # takes, of which one must follow its score


class Continuo(ModelFamily):
    require = staticmethod(require_takes)

    def recognises(self, path: Path, limits: Limits) -> bool:
        """Names are not enough: an `.xml` may be a catalogue record, and a score may be a lead sheet."""
        if not ((path.is_dir() or path.suffix.lower() == ".zip") and holds_takes(path, limits=limits)):
            return False
        takes = Listing(path, limits=limits).takes()
        return any(_follows_score(take, limits) for take in takes[:: math.ceil(len(takes) / MOST_SAMPLED)])

    def pack(self, path: Path, target: Path, limits: Limits) -> list[Unreadable]:
        return pack_takes(path, target, limits=limits)

    def report(self, path: Path, limits: Limits, progress: Progress) -> ImportReport:
        return report_on_takes(path, limits=limits, progress=progress)

    def load(self, name: str, folder: ModelFolder, threads: int) -> PlayerModel:
        return PlayerModel(name, folder)

    def try_out(self, model: PlayerModel) -> None:
        check_names(model.players)
        notes = probe_recording(0.001).struck
        each = np.arange(len(notes))
        first, labels = each[::4], ("1",) * len(each[::4])
        bass = BassLine(labels, first / 4, np.ones(len(first)), notes.pitch[first].astype(np.int64), labels)
        for piece in (None, *range(len(model.layout.pieces))):
            chances, _ = model.predict(Take(bass, notes, each // 4, first), piece)
            if chances.shape != (len(model.players),) or not np.isfinite(chances).all():
                raise damaged("it does not give a number for each player")


def _follows_score(take: Listed, limits: Limits) -> bool:
    if take.score is None:
        return True  # an alignment, which holds its own
    (_, score), (_, played) = read_sources([take.score, take.source], limits=limits)
    try:
        return (
            isinstance(score, bytes)
            and isinstance(played, bytes)
            and bool(take_of(score, played, limits=limits))
        )
    except InputError:
        return False


FAMILY = Continuo()
