"""Continuo takes, each with its score."""

import math
from pathlib import Path

import numpy as np

from pianoprint.continuo.answering import take_of
from pianoprint.continuo.corpus_listing import Listed, Listing
from pianoprint.continuo.model import PlayerModel
from pianoprint.continuo.scores import read_score
from pianoprint.continuo.storing import holds_takes, pack_takes, report_on_takes, require_takes, takes_used
from pianoprint.continuo.take import BassLine, Take
from pianoprint.errors import InputError
from pianoprint.families import ModelFamily
from pianoprint.families.trials import check_names, probe_recording
from pianoprint.io.files import is_audio_name, is_folder_or_zip
from pianoprint.limits import Limits
from pianoprint.models.folder import ModelFolder, damaged

MOST_SAMPLED = 20  # takes, of which one must follow its score


def _recognises(path: Path, *, limits: Limits) -> bool:
    """Names are not enough: an `.xml` may be a catalogue record, and a score may be a lead sheet."""
    if not (is_folder_or_zip(path) and holds_takes(path, limits=limits)):
        return False
    takes = Listing(path, limits=limits).takes()
    return any(_follows_score(take, limits) for take in takes[:: math.ceil(len(takes) / MOST_SAMPLED)])


def _load(name: str, folder: ModelFolder, *, threads: int) -> PlayerModel:
    return PlayerModel(name, folder)


def _try_out(model: PlayerModel) -> None:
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
    try:
        score = take.score.read(limits, "chart")
        if is_audio_name(take.source.name):  # too dear to transcribe for a guess
            read_score(score, source=take.score.name, limits=limits)
        else:
            take_of(score, take.source.read(limits), limits=limits)
    except (InputError, OSError):
        return False
    return True


FAMILY = ModelFamily(_recognises, pack_takes, report_on_takes, _load, _try_out, require_takes, takes_used)
