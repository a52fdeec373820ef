"""One worker's part in a batch.

The batch's own job takes chunks, queues subjobs for idle workers to take others, and at the end compares the
performances. All that it has done is in the records, so it can start over at any moment.
"""

import logging
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import Any

from pianoprint.archive.batches.attributing import RowAttributor, RowResult, fatal
from pianoprint.archive.batches.chunks import Chunk, Chunks
from pianoprint.archive.batches.coverage import nothing_checked
from pianoprint.archive.batches.duplicates import find_duplicates, flag_duplicates
from pianoprint.archive.batches.members import Member, audio_number
from pianoprint.archive.batches.store import StoredBatch
from pianoprint.archive.batches.transcribing import BatchTranscriber
from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.errors import RecordsError
from pianoprint.archive.jobs import subjobs
from pianoprint.attribution.model import PerformerModel
from pianoprint.cancellation import Cancelled
from pianoprint.catalogue.item import Item
from pianoprint.corpus.report import printable
from pianoprint.io import disk
from pianoprint.models.folder import ModelFolder, running
from pianoprint.parallel import cores, map_in_order
from pianoprint_workers.tasks.kinds import Assignment

ATTRIBUTING = 0.95  # of the progress; the rest is comparing
CHUNKS_EACH = 4  # free chunks of MIDI that are worth another worker's start, which takes about a second
LOOK, RETRY = 0.1, 2.0  # seconds

log = logging.getLogger(__name__)


def run_batch(assignment: Assignment) -> dict[str, Any]:
    with closing(Database(assignment.settings)) as database:
        while True:
            try:
                return BatchRun(assignment, database).work()
            except RecordsError as error:
                log.warning("%s The batch waits.", error)
                time.sleep(RETRY)


class BatchRun:
    def __init__(self, assignment: Assignment, database: Database) -> None:
        self._assignment, self._database = assignment, database
        self._is_parent = "parent" not in assignment.inputs
        settings = assignment.settings
        self._batch = batch = StoredBatch(database, settings, assignment.inputs.get("parent", assignment.job))
        self._chunks = Chunks(database, batch.id, assignment.job, assignment.attempt)
        self._has_audio = batch.job.queue == "transcription"
        self._progress = 0.0

    def work(self) -> dict[str, Any]:
        if self._batch.job.ended:
            return {}
        self._chunks.release()
        attributor = self._attributor()
        if not self._is_parent:
            return {"chunks": self._take_chunks(attributor)}
        log.info("Catalogue: %s.", self._batch.job.request["catalogue"] or "none")
        while not self._coordinate():
            # Others hold the last chunks. One may yet come free, if its worker dies.
            if not self._take_chunks(attributor):
                time.sleep(LOOK)
        subjobs.cancel_queued(self._database, self._batch.id)
        self._compare()
        self._assignment.seal()
        counts = self._batch.describe().counts
        summary = counts.model_dump(include={"rows", "attributed", "failed", "no_file", "doubts"})
        if warning := nothing_checked(self._batch.header, self._batch.job.request, counts):
            log.warning("%s", warning)
        return ({"warning": warning} if warning else {}) | {
            "results": f"/v1/batches/{self._batch.id}/results",
            **summary,
        }

    def _attributor(self) -> RowAttributor:
        folder, request = self._batch.folder, dict[str, Any](self._batch.job.request)
        with running():
            model = PerformerModel(request["model"], ModelFolder.open(folder.model), threads=1)
        return RowAttributor(folder, model, request["candidate"], request["top"], self._assignment.settings)

    def _take_chunks(self, attributor: RowAttributor) -> int:
        """Work until no chunk is free."""
        if not self._has_audio:
            return self._attribute(attributor, self._claims())
        # One chunk in hand, since the next may be hours off, and one file, which takes all the cores.
        finished = 0
        transcriber = BatchTranscriber(self._batch.folder, self._assignment.settings)
        with suppress(Cancelled), closing(transcriber):
            for chunk in self._claims():
                self._transcribe(transcriber, *chunk.rows[0])
                finished += self._attribute(attributor, [chunk])
        return finished

    def _claims(self) -> Iterator[Chunk]:
        while self._may_continue() and (chunk := self._chunks.claim()):
            yield chunk

    def _transcribe(self, transcriber: BatchTranscriber, item: Item, member: Member) -> None:
        stage, looked = f"Transcribing {printable(item.file or '')[-200:]}", 0.0

        def progress(share: float) -> None:
            nonlocal looked
            if time.monotonic() - looked < LOOK:
                return
            looked = time.monotonic()
            with suppress(RecordsError):  # transcribing needs no records
                if self._is_parent:
                    self._coordinate(share, stage)
                elif self._chunks.are_wanted():
                    self._assignment.report(share, stage)
                else:
                    raise Cancelled

        if audio_number(member) is not None:
            transcriber.transcribe_once(member, progress)
            if not self._is_parent:
                self._assignment.report(0, "Attributing")  # or its chunk would count twice once it is done

    def _attribute(self, attributor: RowAttributor, chunks: Iterable[Chunk]) -> int:
        """Rows flow on from one chunk to the next, so no core waits between."""
        in_hand: deque[Chunk] = deque()

        def rows() -> Iterator[tuple[Item, Member]]:
            for chunk in chunks:
                in_hand.append(chunk)
                yield from chunk.rows

        finished, results = 0, []
        for result in map_in_order(attributor.attribute, rows(), cores(), fork=True, if_fatal=fatal):
            results.append(result)
            if len(results) == len(in_hand[0].rows):
                finished += self._finish(in_hand.popleft(), results)
                results = []
        return finished

    def _may_continue(self) -> bool:
        return self._is_parent or not subjobs.is_needed_elsewhere(self._database, self._assignment.job)

    def _finish(self, chunk: Chunk, results: list[RowResult]) -> bool:
        # Before the rows, so that every finished chunk has its runs. Whoever writes them writes the same.
        runs = b"".join(result.runs.tobytes() for result in results if result.runs is not None)
        disk.replace_file(self._batch.folder.runs / f"{chunk.first:08}.runs", runs)
        taken = self._chunks.finish(chunk, results)
        if self._is_parent:
            self._coordinate()
        return taken

    def _coordinate(self, share: float = 0, stage: str = "Attributing") -> bool:
        """Report the progress of all, and queue subjobs. True once every chunk is done.

        `share` is how much of its own chunk this job has done.
        """
        done, free, total = self._chunks.counts()
        begun = share + self._chunks.under_way() if self._has_audio else 0
        self._progress = max(self._progress, min((done + begun) / max(total, 1), 1))
        self._assignment.report(ATTRIBUTING * self._progress, stage)
        if wanted := free if self._has_audio else free // CHUNKS_EACH:
            subjobs.add(self._database, self._batch.id, "batch", wanted)
        return done == total

    def _compare(self) -> None:
        assignment, batch = self._assignment, self._batch

        def progress(share: float) -> None:
            assignment.report(ATTRIBUTING + (1 - ATTRIBUTING) * share, "Looking for the same performance")

        progress(0)
        pairs = find_duplicates(
            self._database, batch.id, batch.folder, assignment.work, assignment.settings, progress
        )
        flag_duplicates(self._database, batch.id, pairs, list(batch.performers))
