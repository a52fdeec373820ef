"""Any recording as the bytes of a MIDI file. The decoder and the network are loaded by the first audio."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import groupby
from pathlib import Path

from pianoprint.audio.formats import HEAD_BYTES, is_audio
from pianoprint.errors import InputError
from pianoprint.io.files import Source, as_input_error, is_audio_name, read_sources
from pianoprint.limits import Limits
from pianoprint.settings import Settings, read_settings

File = bytes | str | os.PathLike[str]
Transcribe = Callable[[Source], bytes]
Watcher = Callable[[str, float, float], None]  # a file's name, the seconds done, and the seconds in all

# Like cancellation it goes with the context, since audio may turn up at any depth of the work.
_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda name, done, total: None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Tell `watcher` how each transcription in this block is going."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def midi_of(file: File, limits: Limits) -> bytes:
    """MIDI as it is, and audio transcribed."""
    if isinstance(file, bytes):
        return transcribed(file, limits) if is_audio(file[:HEAD_BYTES]) else file
    source = Source(Path(file))
    # A pipe can be read only once, so its head cannot be looked at first.
    plain = source.path.is_file() and not is_audio_name(source.name) and not holds_audio(source)
    return source.read(limits) if plain else transcribed(source, limits)


def holds_audio(source: Source) -> bool:
    with source.open() as file:
        return is_audio(file.read(HEAD_BYTES))


def transcribed(audio: Source | bytes, limits: Limits) -> bytes:
    from pianoprint.audio.transcribe import as_midi  # late: MIDI starts without it

    settings = limits if isinstance(limits, Settings) else read_settings().model_copy(update=dict(limits))
    name = "the audio" if isinstance(audio, bytes) else Path(audio.name).name
    return as_midi(audio, settings, progress=partial(_watcher.get(), name))


def read_as_midi(
    sources: Iterable[Source], *, limits: Limits, transcribe: Transcribe | None = None
) -> Iterator[tuple[Source, bytes | InputError]]:
    """Like `read_sources`, but audio is transcribed, whatever its name."""

    def attempt(source: Source, data: bytes | InputError | None) -> bytes | InputError:
        # A stored corpus empties the audio that failed. Reading it must not load the decoder.
        if source.member and not source.member.file_size:
            return InputError("The file is empty (0 bytes). Copy or export it again.", "empty")
        try:
            if source.member is None and not source.path.is_file() and isinstance(data, bytes):
                return midi_of(data, limits)
            if isinstance(data, InputError) and not holds_audio(source):
                return data
            return transcribe(source) if transcribe else transcribed(source, limits)
        except InputError as error:
            return type(error)(str(error), error.cause)  # without the frames and their samples
        except OSError as error:
            if error.filename is None or Path(error.filename) != source.path:
                raise  # the home folder's trouble, and not this file's
            return as_input_error(error)

    for named_audio, group in groupby(sources, key=lambda source: is_audio_name(source.name)):
        if named_audio:
            yield from ((source, source.error or attempt(source, None)) for source in group)
            continue
        for source, data in read_sources(group, limits=limits):
            if isinstance(data, bytes):
                suspect = is_audio(data[:HEAD_BYTES])
            else:
                suspect = data.cause == "too-large" and source.path.is_file()
            yield source, attempt(source, data) if suspect else data
