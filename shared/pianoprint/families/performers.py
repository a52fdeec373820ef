"""Recordings by known performers. The importers are loaded late, since an attribution needs none."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.hearing import Hearing
from pianoprint.attribution.model import USAGE, PerformerModel
from pianoprint.corpus.report import ImportReport, Unreadable
from pianoprint.errors import InputError
from pianoprint.families import ModelFamily, Progress
from pianoprint.families.trials import check_names, probe_recording
from pianoprint.io.files import Source, is_audio_name, is_folder_or_zip, is_midi, is_recording, is_table, walk
from pianoprint.limits import Limits
from pianoprint.models.folder import damaged


def _recognises(path: Path, *, limits: Limits) -> bool:
    if not is_folder_or_zip(path):
        return is_recording(path.name) or is_table(path.name)
    with suppress(InputError, OSError):  # the import says what is wrong
        names = [source.name for source in walk(path, bool, limits=limits) if not source.error]
        # Charts may come with a backing track each.
        return any(map(is_midi, names)) or 2 * sum(map(is_audio_name, names)) > len(names)
    return False


def _pack(path: Path, target: Path, *, limits: Limits) -> list[Unreadable]:
    from pianoprint.corpus.packing import pack_corpus

    return pack_corpus(path, target, limits=limits)


def _used(path: Path, *, limits: Limits) -> tuple[list[Source], list[str]]:
    from pianoprint.corpus.layouts import survey

    found = survey(path, limits=limits)
    return [source for entry in found.entries for source in entry.sources()], found.notes


def _report(path: Path, *, limits: Limits, progress: Progress) -> ImportReport:
    from pianoprint.corpus.importing import import_corpus

    return import_corpus(path, limits=limits, progress=progress).report


def _try_out(model: PerformerModel) -> None:
    check_names(model.performers)
    for grid in (0.001, 0.1):  # some scorers have a part for each fidelity
        probe = probe_recording(grid)
        evidence, heard = Hearing.of(probe.struck, model.scorer).together()
        scores, cues = model.scorer.score(evidence)
        if scores.shape[1:] != (len(model.performers),):
            raise damaged(f"it names {len(model.performers)} performers, but scores {scores.shape[-1]}")
        with np.errstate(all="ignore"):
            certainty = model.calibration.certainty(scores, scores.argmax(axis=1), heard, cues)
        if not (np.isfinite(scores).all() and np.isfinite(certainty).all()):
            raise damaged("its scores are not numbers")
        attribute_recording(probe, model)
    if model.folder.has(USAGE):
        _ = model.usage
    _ = model.companions


FAMILY = ModelFamily(_recognises, _pack, _report, PerformerModel, _try_out, used=_used)
