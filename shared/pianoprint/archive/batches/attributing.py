"""One row's work: read its file, attribute it, and audit its label."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby

from pianoprint.archive.batches.audit import audit, known_in, label_of, plain_attention
from pianoprint.archive.batches.folder import BatchFolder
from pianoprint.archive.batches.members import Member, audio_number
from pianoprint.archive.batches.transcribing import KILLED
from pianoprint.attribution.answer import Attribution
from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.model import PerformerModel
from pianoprint.catalogue.item import Item
from pianoprint.corpus.duplicates import Table, runs_of
from pianoprint.errors import InputError
from pianoprint.limits import Limits
from pianoprint.performance.recording import Recording, read_recording

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RowResult:
    item: Item
    music: str | None = None  # the same for rows with one span of the same bytes
    runs: Table | None = None


def read_row(folder: BatchFolder, member: Member, item: Item, limits: Limits) -> Recording:
    start, end = (item.listed.start, item.listed.end) if item.listed else (None, None)
    return read_recording(folder.midi(member, limits), start=start, end=end, limits=limits)


def fatal(row: tuple[Item, Member]) -> RowResult:
    """The result for a row whose file kills the process that reads it."""
    item, _ = row
    log.error("Row %d, %r, killed its process twice.", item.number, item.file)
    return _failed(item, KILLED)


def _failed(item: Item, why: str) -> RowResult:
    failed = item.model_copy(update={"status": "failed", "error": why})
    failed.attention = plain_attention(failed)
    return RowResult(failed)


@dataclass(frozen=True)
class RowAttributor:
    folder: BatchFolder
    model: PerformerModel
    candidates: Sequence[str]
    top: int
    limits: Limits

    def attribute(self, row: tuple[Item, Member]) -> RowResult:
        """Whatever is wrong with the file fails this row alone. A fault of the disk is not the file's."""
        item, member = row
        if (audio := audio_number(member)) is not None:
            item.has_audio = self.folder.notes(audio).exists()
        try:
            return self._attribute(item, member)
        except InputError as error:
            why = str(error)
        except OSError:
            raise
        except Exception as error:
            log.exception("Row %d failed.", item.number)
            why = f"this file made the model fail with {type(error).__name__}. The job's log has the details."
        return _failed(item, why)

    def _attribute(self, item: Item, member: Member) -> RowResult:
        recording = read_row(self.folder, member, item, self.limits)
        model, label = self.model, label_of(item)
        shortlist, remarks = self._shortlist(item)
        # The audit needs the label's probability among everyone, whatever the shortlist and `top` are.
        whole = None
        if label and known_in(label, model.performers):
            whole = attribute_recording(recording, model, top=len(model.performers))
        answer = whole
        if shortlist or answer is None:
            answer = attribute_recording(recording, model, candidates=shortlist, top=self.top)
        shown = {"ranking": answer.ranking[: self.top], "warnings": answer.warnings + remarks}
        item = item.model_copy(update={"status": "attributed", "attributed": datetime.now(UTC)})
        item.attribution = answer.model_copy(update=shown)
        item.attention = plain_attention(item)
        if label:
            parts = self._parts(member, whole) if whole and whole.mixed else ()
            item.audit, item.attention = audit(label, whole or answer, model.performers, parts)
        if not len(notes := recording.struck):
            return RowResult(item)
        music = f"{recording.sha256[:32]} {notes.onset[0]:.3f} {len(notes)}"
        return RowResult(item, music, runs_of(notes, item.number))

    def _parts(self, member: Member, whole: Attribution) -> Iterator[Attribution]:
        """Each player's stretch of a mixed recording, attributed by itself among everyone."""
        midi = self.folder.midi(member, self.limits)
        for _, segments in groupby(whole.segments, lambda segment: segment.performer):
            stretch = list(segments)
            part = read_recording(midi, start=stretch[0].start, end=stretch[-1].end, limits=self.limits)
            yield attribute_recording(part, self.model, top=len(self.model.performers))

    def _shortlist(self, item: Item) -> tuple[Sequence[str], list[str]]:
        """Those of the row's shortlist that the model knows, and a warning about the others."""
        asked = item.listed.shortlist if item.listed else []
        found = {name: known_in(name, self.model.performers) for name in asked}
        known = [performer for performers in found.values() for performer in performers]
        unknown = ", ".join(f'"{name}"' for name, performers in found.items() if not performers)
        outcome = "Only the rest of it is ranked" if known else "The shortlist is not used"
        remark = f"The model does not know {unknown} on the shortlist. {outcome}."
        return known or self.candidates, [remark] if unknown else []
