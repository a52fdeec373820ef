"""The steps from an audio file to its MIDI. Importing this loads PyAV and the network's code."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.audio.channels import mixed
from pianoprint.audio.decoding import Decoder
from pianoprint.audio.listening_copy import copied
from pianoprint.audio.network.notes import NAME
from pianoprint.audio.part_transcription import piano_seconds, transcribe_part
from pianoprint.audio.parts import PartTranscription, cut, joined_notes, joined_stretches
from pianoprint.audio.piano import survey
from pianoprint.audio.store import StoredTranscription
from pianoprint.errors import InputError, LimitError
from pianoprint.performance.origin import AudioOrigin
from pianoprint.performance.writing import write_midi

# Raise the number with any change to how a file is decoded, cut, tuned or surveyed. What is kept is redone.
TRANSCRIBER = f"{NAME}, pianoprint's method 1"
_DRIFT = 20  # cents
_QUARTER_TONE = 45  # cents, near enough


def transcribe_audio(
    audio: "MonoAudio", stored: StoredTranscription, *, threads: int, progress: Callable[[float, float], None]
) -> bytes:
    """Transcribe each part that is not stored already, and join them."""
    parts: list[PartTranscription] = []
    cents, report = None, _rising(progress, audio.seconds)
    report(0)
    with closing(audio.blocks()) as blocks:
        for number, part in enumerate(cut(blocks)):
            if (found := stored.part(number)) is None:
                found = transcribe_part(part, cents=cents, threads=threads, progress=report)
                stored.save_part(number, found)
            parts.append(found)
            cents = found.tunings[-1][0] if found.tunings else cents
            report(part.end)
    progress(audio.seconds, audio.seconds)
    return write_midi(joined_notes(parts), _origin(parts, stored.sha256, audio.warnings))


class MonoAudio:
    """A file's sound in mono, from the track that has the most piano. Reading it makes the listening copy."""

    def __init__(self, decoder: Decoder, most_seconds: float, listening_copy: Path | None) -> None:
        self._decoder, self._most, self._copy = decoder, most_seconds, listening_copy
        self.seconds = decoder.seconds(most_seconds)
        self.warnings = decoder.warnings

    def blocks(self) -> Generator[Floats, None, None]:
        track, tracks = 0, self._decoder.tracks
        if tracks > 1:
            track = max(range(tracks), key=self._piano_seconds)
            self.warnings[:] = [f"The file has {tracks} sound tracks. Number {track + 1} was used."]
        yield from copied(self._mono(track), self._copy) if self._copy else self._mono(track)

    def copy(self) -> None:
        deque(self.blocks(), maxlen=0)

    def _mono(self, track: int) -> Iterator[Floats]:
        return mixed(self._decoder.blocks(track, self._most), self.warnings)

    def _piano_seconds(self, track: int) -> float:
        try:
            return sum(piano_seconds(survey(part.samples)) for part in cut(self._mono(track)))
        except LimitError:
            raise
        except InputError:  # another track may be whole
            return -1


def _rising(progress: Callable[[float, float], None], total: float) -> Callable[[float], None]:
    """Parts overlap and headers err, but progress must neither go back nor pass the total."""
    done = 0.0

    def report(seconds: float) -> None:
        nonlocal done
        progress(done := min(max(done, seconds), total), total)

    return report


def _origin(parts: list[PartTranscription], sha256: str, warnings: list[str]) -> AudioOrigin:
    stretches, middle = joined_stretches(parts), None
    if tunings := [tuning for part in parts for tuning in part.tunings]:
        cents, seconds = np.transpose(tunings)
        low, middle, high = np.quantile(
            cents, (0.1, 0.5, 0.9), weights=seconds, method="inverted_cdf"
        ).tolist()
        if high - low > _DRIFT:
            change = f"The tuning changes, between {low:+.0f} and {high:+.0f} cents."
            warnings = [*warnings, f"{change} Each passage was corrected by itself."]
        if abs(middle) >= _QUARTER_TONE:
            warnings = [*warnings, "The tuning is a quarter tone off, so the notes may be a semitone out."]
    return AudioOrigin(
        sha256=sha256,
        seconds=stretches[-1].end,
        tuning_cents=middle,
        stretches=stretches,
        transcriber=TRANSCRIBER,
        warnings=warnings,
    )
