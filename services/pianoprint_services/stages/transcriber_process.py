"""A child process that listens to audio, so that a server holds neither a decoder nor the network.

It runs at low priority under an interpreter lock of its own, is killed when its caller has gone, and gives
all its memory back when idle. It is handed an open file, and replies in JSON and MIDI: nothing is pickled.
"""

import asyncio
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from typing import IO, Literal

from pianoprint.audio.transcribe import duration_of, transcribe
from pianoprint.cancellation import POLL_SECONDS, stop_if_cancelled
from pianoprint.errors import InputError, LimitError
from pianoprint.settings import PREFIX, Settings, read_settings
from pianoprint_services.runtime.executors import run_cancellable
from pianoprint_services.runtime.problems import RefusalError
from pianoprint_workers.queue import child_process

IDLE_SECONDS = 120  # someone who tries one recording after another waits for the network to load only once
NICENESS = 10  # that of jobs, which would otherwise starve a caller who is waiting

Task = Literal["measure", "transcribe"]


class TranscriberProcess:
    """Does its task on one file at a time, in the order that they come. The child starts with the first."""

    def __init__(self, task: Task, settings: Settings) -> None:
        self._task, self._settings = task, settings
        self._thread = ThreadPoolExecutor(1, task)  # which alone touches the child
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._idle: asyncio.TimerHandle | None = None
        self.in_hand = 0

    async def run(self, audio: IO[bytes], most_seconds: float | None) -> tuple[bytes, float]:
        """The MIDI file, which is empty for "measure", and the seconds that the child took."""
        if self._idle:
            self._idle.cancel()
        self.in_hand += 1
        try:
            return await run_cancellable(lambda: self._call(audio, most_seconds), self._thread)
        finally:
            self.in_hand -= 1
            if not self.in_hand:
                self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.release)

    def release(self) -> None:
        """End the child, once the files in hand are done."""
        self._thread.submit(self._stop)

    def _call(self, audio: IO[bytes], most_seconds: float | None) -> tuple[bytes, float]:
        if not self._child or self._child[0].poll() is not None:
            self._start()
        assert self._child
        process, line = self._child
        try:
            descriptor = audio.fileno()
            audio.flush()
            line.send_bytes(json.dumps(most_seconds).encode())
            send_handle(line, descriptor, process.pid)
            while not line.poll(POLL_SECONDS):
                stop_if_cancelled()
            reply, midi = json.loads(line.recv_bytes()), line.recv_bytes()
        except (EOFError, ConnectionError):
            self._stop()
            raise RuntimeError(f"The transcriber ended with status {process.returncode}.") from None
        except BaseException:
            self._stop()
            raise
        if most_seconds and reply.get("cause") == "too-long":
            raise needs_job(self._settings)
        if reply.get("cause") == "not_installed":  # the operator's to put right, not the client's
            raise RefusalError(503, "no-service", reply["message"])
        if "cause" in reply:
            raise (LimitError if reply["limit"] else InputError)(reply["message"], reply["cause"])
        return midi, reply["seconds"]

    def _start(self) -> None:
        self._stop()
        # These addresses may hold passwords, and the child decodes strangers' files.
        variables = self._settings.variables() | {f"{PREFIX}DATABASE_URL": "", f"{PREFIX}REDIS_URL": ""}
        ours, theirs = Pipe()
        with theirs:
            arguments = [self._task, str(theirs.fileno())]
            process = child_process.start(__name__, arguments, variables, descriptors=[theirs.fileno()])
        self._child = process, ours
        # From here, so that its imports run at low priority too.
        os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + NICENESS)

    def _stop(self) -> None:
        if self._child:
            (process, line), self._child = self._child, None
            child_process.kill(process)
            line.close()


def needs_job(settings: Settings) -> LimitError:
    return LimitError(
        f"The audio is longer than the {settings.max_request_audio_seconds:g} seconds that are transcribed "
        "while a request waits. Send it to POST /v1/transcriptions, then send the MIDI file it gives here.",
        "needs-job",
    )


def _serve(task: str, line: Connection) -> None:
    settings = read_settings()
    while True:
        most_seconds = json.loads(line.recv_bytes())
        with os.fdopen(recv_handle(line), "rb") as audio:
            audio.seek(0)
            began = time.perf_counter()
            try:
                midi = _listen(task, audio, settings, most_seconds)
                reply: dict[str, object] = {"seconds": time.perf_counter() - began}
            except InputError as error:
                midi = b""
                reply = {"message": str(error), "cause": error.cause, "limit": isinstance(error, LimitError)}
        line.send_bytes(json.dumps(reply).encode())
        line.send_bytes(midi)


def _listen(task: str, audio: IO[bytes], settings: Settings, most_seconds: float | None) -> bytes:
    if most_seconds:
        duration_of(audio, settings.model_copy(update={"max_hours": most_seconds / 3600}))
    return b"" if task == "measure" else transcribe(audio, settings, keep=False, most_seconds=most_seconds)


if __name__ == "__main__":
    child_process.watch_parent(lambda: os._exit(0))
    with suppress(EOFError, ConnectionError):
        _serve(sys.argv[1], Connection(int(sys.argv[2])))
