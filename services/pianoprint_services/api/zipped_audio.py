"""Transcribe the audio in an uploaded zip where all other audio is, and not in the gateway's own process."""

import asyncio
import shutil
from collections.abc import Callable
from concurrent.futures import wait
from tempfile import TemporaryFile

from pianoprint.audio.formats import HEAD_BYTES, is_audio
from pianoprint.cancellation import POLL_SECONDS, stop_if_cancelled
from pianoprint.io.files import Source
from pianoprint_services.api.backend import Backend
from pianoprint_services.api.zips import out_of_turn
from pianoprint_services.stages.transcription import Transcribe


def midi_reader(backend: Backend) -> Callable[[Source], bytes]:
    """Make it on the event loop, and call it within `on_zip_thread`. Each file takes its own turn."""
    loop = asyncio.get_running_loop()

    def as_midi(source: Source) -> bytes:
        with source.open() as file:
            if not is_audio(head := file.read(HEAD_BYTES)):
                return source.read(backend.settings)
            with TemporaryFile(dir=backend.spool) as audio:
                audio.write(head)
                shutil.copyfileobj(file, audio)
                call = backend.pipeline.on_audio(Transcribe(any_length=True), audio)
                answer = asyncio.run_coroutine_threadsafe(call, loop)
                try:
                    with out_of_turn():
                        while not wait([answer], POLL_SECONDS).done:
                            stop_if_cancelled()
                finally:
                    answer.cancel()
                return answer.result().body

    return as_midi
