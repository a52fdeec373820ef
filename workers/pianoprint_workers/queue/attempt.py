"""One attempt at a job: start the runner, keep the lease alive while it works, and record how it ended."""

import errno
import json
import logging
import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any

from pianoprint.archive.database.errors import RecordsError
from pianoprint.archive.jobs.leases import Lease, Leases
from pianoprint.archive.jobs.log import KEPT_LINES
from pianoprint.settings import MIB, Settings
from pianoprint_workers.queue import child_process, folders, runner
from pianoprint_workers.queue.runner_output import RunnerOutput

HEARTBEAT = 0.5  # seconds, and so also how soon a cancellation is seen
CHECKPOINT_WAIT = 5  # seconds for a runner to write a last checkpoint

log = logging.getLogger(__name__)


def worker_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


class Attempt:
    def __init__(
        self,
        leases: Leases,
        lease: Lease,
        settings: Settings,
        stopping: threading.Event,
        *,
        echo: bool = False,
        on_beat: Callable[[], None] = lambda: None,
    ) -> None:
        """`echo` copies the job's log to this process's. `on_beat` is called for as long as nothing hangs."""
        self._leases, self._lease, self._settings, self._stopping = leases, lease, settings, stopping
        self._folder = folders.attempt_folder(settings, lease.job, lease.attempt)
        self._output = RunnerOutput(lease.curves, echo=echo)
        self._on_beat = on_beat
        self._lines: list[str] = []

    def run(self, *, gpu: bool) -> None:
        """Return when the job has ended, or has been handed back because `stopping` was set."""
        try:
            ending = self._work(gpu)
        except OSError as error:
            ending = self._failure(*runner.explain(error))
        self._retry(self._beat)
        self._retry(ending)

    def _work(self, gpu: bool) -> Callable[[], None]:
        lease, output = self._lease, self._output
        order: dict[str, Any] = {"kind": lease.kind, "request": lease.request, "inputs": lease.inputs}
        order |= {"job": lease.job, "attempt": lease.attempt, "request_id": lease.request_id}
        order["work"] = str(folders.take_over(self._folder))
        variables = self._settings.variables() | ({} if gpu else {"CUDA_VISIBLE_DEVICES": ""})
        # The work never calls Redis. The Kubernetes manifests build its URL from the second.
        variables |= {"PIANOPRINT_REDIS_URL": "", "REDIS_PASSWORD": ""}
        # At low priority, torch's threads would spend their small share spinning in wait for each other.
        variables["OMP_WAIT_POLICY"] = os.environ.get("OMP_WAIT_POLICY", "PASSIVE")
        ours, theirs = os.pipe()
        with os.fdopen(ours, "rb") as events:
            with os.fdopen(theirs, "wb"):
                arguments = [str(theirs), json.dumps(order)]
                child = child_process.start(
                    runner.__name__, arguments, variables, output=subprocess.PIPE, descriptors=[theirs]
                )
            readers = [
                threading.Thread(target=output.read_events, args=[events], daemon=True),
                threading.Thread(
                    target=copy_context().run, args=[output.read_log, child.stdout], daemon=True
                ),
            ]
            try:
                for reader in readers:
                    reader.start()
                ended_itself = self._watch(child)
            finally:
                child_process.kill(child)
                for reader in readers:
                    reader.join()
                if child.stdout:
                    child.stdout.close()

        if output.outcome and output.outcome["event"] == "succeeded":
            return partial(self._leases.succeed, lease, output.outcome["result"])
        if not ended_itself:
            return partial(self._leases.give_up, lease, "The worker was stopped.", crashed=False)
        unexplained = not output.outcome or output.outcome["cause"] == "internal"
        # A full disk also shows as a bus error in a mapped file, or as a library's own kind of exception.
        if unexplained and shutil.disk_usage(self._settings.home).free < MIB:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if output.outcome:
            return self._failure(output.outcome["error"], output.outcome["cause"])
        status = child.returncode
        why = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        return partial(self._leases.give_up, lease, f"The work {why}.", crashed=True)

    def _watch(self, child: subprocess.Popen[bytes]) -> bool:
        """True when the runner has ended by itself, and False when it is to be stopped."""
        output, reachable = self._output, True
        while not self._stopping.is_set():
            output.urgent.wait(HEARTBEAT)
            output.urgent.clear()
            if output.over or child.poll() is not None:
                # systemd signals the runner along with its worker, which is no crash.
                return output.outcome is not None or not self._stopping.wait(0.1)
            try:
                if not self._beat():
                    return False
                if output.wants_seal and self._leases.seal(self._lease):
                    output.wants_seal = False
                    child_process.notify(child)
                reachable = True
            except RecordsError as error:
                # The work may go on: it cannot publish without a seal.
                if reachable:
                    log.warning("%s", error)
                reachable = False
        self._terminate(child, reachable)
        return False

    def _terminate(self, child: subprocess.Popen[bytes], reachable: bool) -> None:
        """SIGTERM ends a runner at once, unless it has something to save."""
        child.terminate()
        deadline = time.monotonic() + CHECKPOINT_WAIT
        while child.poll() is None and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                child.wait(HEARTBEAT)
            if reachable:
                with suppress(RecordsError):
                    self._beat()

    def _beat(self) -> bool:
        self._on_beat()
        while self._output.lines:
            self._lines.append(self._output.lines.popleft())
        self._lines = self._lines[-KEPT_LINES:]
        held = self._leases.renew(self._lease, self._lines, **self._output.columns)
        self._lines = []
        return held

    def _failure(self, error: str, cause: str) -> Callable[[], None]:
        # First, because the records may be on the disk that this folder has filled.
        shutil.rmtree(self._folder, ignore_errors=True)
        return partial(self._leases.fail, self._lease, error, cause)

    def _retry(self, write: Callable[[], Any]) -> None:
        """Write to the records, waiting for them if need be. If we stop first, the lease lapses instead."""
        while True:
            self._on_beat()
            try:
                write()
                return
            except OSError as error:
                log.warning("%s", error)
                if self._stopping.is_set():
                    return
                time.sleep(4 * HEARTBEAT)
