"""Audio in, MIDI out. PyAV and the network are imported only when audio comes."""

import io
import shutil
import tempfile
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import IO

from pianoprint.audio.formats import HEAD_BYTES, is_audio
from pianoprint.audio.reading import Reader
from pianoprint.audio.store import StoredTranscription, open_stored, sweep
from pianoprint.io.files import Source, is_audio_name
from pianoprint.io.sizes import check_size
from pianoprint.limits import DEFAULT_LIMITS, Limits
from pianoprint.performance.origin import origin_of
from pianoprint.settings import Settings

Progress = Callable[[float, float], None]  # is given the seconds of audio that are done, and the total


def _unreported(done: float, total: float) -> None:
    pass


def transcribe(
    file: IO[bytes],
    settings: Settings,
    *,
    progress: Progress = _unreported,
    keep: bool = True,
    most_seconds: float | None = None,
    listening_copy: Path | None = None,
    sha256: str | None = None,
) -> bytes:
    """The piano in a seekable audio or video file, as MIDI at the file's own times, with its `AudioOrigin`.

    Where no piano is found, the MIDI has no notes. With `keep` the work is saved part by part in the home
    folder, and never done twice. Audio longer than `most_seconds` or `max_hours` raises a `LimitError`.
    A caller that has just hashed the file can spare a pass over it with `sha256`.
    """
    from pianoprint.audio.decoding import Decoder, check_length
    from pianoprint.audio.pipeline import TRANSCRIBER, MonoAudio, transcribe_audio

    most = min(settings.max_hours * 3600, most_seconds or float("inf"))
    reader = Reader(file)
    sha256 = sha256 or reader.sha256(settings)
    check_size(reader.size, settings, "audio")
    nowhere = nullcontext(StoredTranscription(sha256, TRANSCRIBER))
    with open_stored(settings, sha256, TRANSCRIBER) if keep else nowhere as stored:
        if (midi := stored.midi()) and (origin := origin_of(midi)):
            check_length(origin.seconds, most)
            if listening_copy:
                MonoAudio(Decoder(reader), most, listening_copy).copy()
            progress(origin.seconds, origin.seconds)
            return midi
        audio = MonoAudio(Decoder(reader), most, listening_copy)
        midi = transcribe_audio(audio, stored, threads=settings.model_threads, progress=progress)
        stored.save_midi(midi)
    if keep:
        with suppress(OSError):
            sweep(settings)
    return midi


def as_midi(source: Source | bytes, settings: Settings, *, progress: Progress = _unreported) -> bytes:
    """Audio transcribed, and any other file as it is. They are told apart by their content."""
    if isinstance(source, bytes):
        return transcribe(io.BytesIO(source), settings, progress=progress) if is_audio(source) else source
    with source.open() as file:
        head = file.read(HEAD_BYTES)
        # An MP3 may begin with anything, and an empty "take.wav" should not be told that it is bad MIDI.
        if not is_audio(head) and (b"MThd" in head or not is_audio_name(source.name)):
            data = head + file.read(settings.max_midi_bytes) if len(head) == HEAD_BYTES else head
            check_size(len(data), settings)
            return data
        if file.seekable():
            check_size(
                source.member.file_size if source.member else file.seek(0, io.SEEK_END), settings, "audio"
            )
            return transcribe(file, settings, progress=progress)
        with tempfile.TemporaryFile() as copy:  # of a pipe
            copy.write(head)
            shutil.copyfileobj(file, copy)
            return transcribe(copy, settings, progress=progress)


def duration_of(file: IO[bytes], limits: Limits = DEFAULT_LIMITS) -> float:
    """A seekable audio file's length in seconds, without decoding it. The file is left at its start.

    It raises as `transcribe` would for a file that is empty, no audio, without a sound track or too long.
    """
    from pianoprint.audio.decoding import Decoder

    try:
        return Decoder(Reader(file)).seconds(limits.max_hours * 3600)
    finally:
        file.seek(0)
