"""Transcribe one audio file. It imports no model, so that it starts quickly."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pianoprint.attribution.inputs import File
from pianoprint.audio import transcribe as transcriber
from pianoprint.performance.origin import AudioOrigin, origin_of
from pianoprint.settings import read_settings


@dataclass(frozen=True)
class Transcription:
    midi: bytes  # a Standard MIDI File, whose times are those of the audio
    audio: AudioOrigin  # the tuning, and where the piano plays


def transcribe(
    audio: File, *, progress: Callable[[float, float], None] = lambda done, total: None
) -> Transcription:
    """The piano's notes in audio, given as its bytes or its path. `progress` is told seconds."""
    with io.BytesIO(audio) if isinstance(audio, bytes) else Path(audio).open("rb") as file:
        midi = transcriber.transcribe(file, read_settings(), progress=progress)
    origin = origin_of(midi)
    assert origin
    return Transcription(midi, origin)
