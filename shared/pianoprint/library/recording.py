"""Attribute or explain one recording, as MIDI or audio."""

from collections.abc import Sequence

from pianoprint.attribution.answer import Attribution
from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.inputs import File, midi_of
from pianoprint.attribution.model import PerformerModel
from pianoprint.explanation.answer import Explanation
from pianoprint.performance.recording import Recording, read_recording
from pianoprint.settings import read_settings
from pianoprint.store.registry import registry_at


def attribute(
    midi: File,
    *,
    model: str = "default",
    candidates: Sequence[str] = (),
    top: int = 5,
    start: float | None = None,
    end: float | None = None,
) -> Attribution:
    """Name the performer of MIDI or audio, given as its bytes or its path. `start` and `end` are seconds."""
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
    """Say what in a recording speaks for and against a performer: by default, the first of the ranking."""
    from pianoprint.explanation.explain import explain_recording  # late: `attribute` starts without it

    recording, loaded = _open(midi, start, end, model)
    return explain_recording(recording, loaded, performer=performer, candidates=candidates, top=top)


def _open(midi: File, start: float | None, end: float | None, model: str) -> tuple[Recording, PerformerModel]:
    settings = read_settings()
    loaded = registry_at(settings.home).load(model)  # first, so that a slip in its name costs no transcribing
    return read_recording(midi_of(midi, settings), start=start, end=end, limits=settings), loaded
