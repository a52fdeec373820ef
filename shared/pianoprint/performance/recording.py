"""From a file's bytes to the notes that everything else works on."""

import hashlib
import math
from dataclasses import dataclass

from pianoprint.errors import InputError
from pianoprint.limits import DEFAULT_LIMITS, Limits
from pianoprint.performance.cleanup import Changes, clean
from pianoprint.performance.midi import read_midi
from pianoprint.performance.notes import Performance
from pianoprint.performance.origin import AudioOrigin

_OTHER_SOUNDS = {
    "speech": "talk",
    "applause": "applause",
    "other": "other music or noise",
    "silence": "silence",
}


@dataclass(frozen=True)
class Recording:
    """Cleaned notes at the file's own times. `changes` and `sha256` are those of the whole file.

    There may be no notes, when cleanup removes them all, the chosen span is silent, or audio holds no piano.
    The last warning then says which. For a transcription, `sha256` is that of the audio.
    """

    performance: Performance
    changes: Changes
    warnings: list[str]
    sha256: str
    struck: Performance  # with repeated notes left unmerged, which is what scorers are given
    audio: AudioOrigin | None = None

    @classmethod
    def of(cls, performance: Performance) -> "Recording":
        """From notes rather than from a file, so it has no hash."""
        cleaned = clean(performance)
        return cls(cleaned.performance, cleaned.changes, [], "", cleaned.struck)


def read_recording(
    data: bytes, *, start: float | None = None, end: float | None = None, limits: Limits = DEFAULT_LIMITS
) -> Recording:
    """Read and clean a MIDI file, and keep the notes that begin from `start` up to `end`, in seconds."""
    _check_span(start, end)
    reading = read_midi(data, limits=limits)
    audio = reading.audio
    last = audio.seconds if audio else float(reading.performance.onset[-1])
    if start is not None and start > last:
        ending = "the audio ends" if audio else "the last note begins"
        message = f"start is {start:g} s, but {ending} at {last:.2f} s. Give an earlier start."
        raise InputError(message, "bad-span")
    cleaned = clean(reading.performance)
    performance = cleaned.performance.between(start, end)
    warnings = reading.warnings
    if audio and not len(performance):
        warnings = [*warnings, no_piano(audio, start=start, end=end)]
    elif not len(cleaned.performance):
        warnings = [*warnings, "Cleanup left no notes: all are under 10 ms or outside the piano's range."]
    elif not len(performance):
        warnings = [*warnings, "No note begins between start and end."]
    sha256 = audio.sha256 if audio else hashlib.sha256(data).hexdigest()
    struck = cleaned.struck.between(start, end)
    return Recording(performance, cleaned.changes, warnings, sha256, struck, audio)


def no_piano(audio: AudioOrigin, *, start: float | None = None, end: float | None = None) -> str:
    """A sentence on audio that gave no notes, with what was heard instead."""
    span = start is not None or end is not None
    kinds = [s.kind for s in audio.stretches if s.end > (start or 0) and (end is None or s.start < end)]
    heard = [words for kind, words in _OTHER_SOUNDS.items() if kind in kinds]
    instead = f" It holds {', '.join(heard)}." if heard else ""
    return f"No piano was found in the audio{' between start and end' * span}.{instead}"


def _check_span(start: float | None, end: float | None) -> None:
    for name, value in (("start", start), ("end", end)):
        if value is not None and (math.isnan(value) or value < 0):
            raise InputError(f"{name} is {value:g}. Give a number of seconds, 0 or more.", "bad-span")
    if end is not None and end <= (start or 0):
        raise InputError(
            f"end ({end:g} s) is not after start ({start or 0:g} s). Give a later end.", "bad-span"
        )
