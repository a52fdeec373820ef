"""Attribute or explain one MIDI file."""

import os
from collections.abc import Sequence
from pathlib import Path

from pianoprint.attribution.answer import Attribution
from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.model import PerformerModel
from pianoprint.explanation.answer import Explanation
from pianoprint.io.files import Source
from pianoprint.performance.recording import Recording, read_recording
from pianoprint.settings import read_settings
from pianoprint.store.registry import registry_at

File = bytes | str | os.PathLike[str]


def attribute(
    midi: File,
    *,
    model: str = "default",
    candidates: Sequence[str] = (),
    top: int = 5,
    start: float | None = None,
    end: float | None = None,
) -> Attribution:
    """Name the performer of a MIDI file, given as its bytes or its path. `start` and `end` are seconds."""
    return attribute_recording(*_open(midi, start, end, model), candidates=candidates, top=top)


def explain(
    midi: File,
    *,
    performer: str | None = None,
    model: str = "default",
    candidates: Sequence[str] = (),
    top: int = 5,
    start: float | None = None,
    end: float | None = None,
) -> Explanation:
    """Say what in a MIDI file speaks for and against a performer: by default, the first of the ranking."""
    from pianoprint.explanation.explain import explain_recording  # late: `attribute` starts without it

    recording, loaded = _open(midi, start, end, model)
    return explain_recording(recording, loaded, performer=performer, candidates=candidates, top=top)


def _open(midi: File, start: float | None, end: float | None, model: str) -> tuple[Recording, PerformerModel]:
    settings = read_settings()
    data = midi if isinstance(midi, bytes) else Source(Path(midi)).read(settings)
    return read_recording(data, start=start, end=end, limits=settings), registry_at(settings.home).load(model)
