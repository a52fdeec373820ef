"""Uploaded corpora. Each stays the zip that it came as, less its sound. A name or a job points at it."""

import builtins
import hashlib
import logging
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Literal, NamedTuple

from pydantic import BaseModel, Field

from pianoprint.attribution.inputs import Transcribe
from pianoprint.corpus.report import ImportReport, Unreadable
from pianoprint.errors import ConflictError, InputError, NotFoundError
from pianoprint.families import Progress, family_named
from pianoprint.families.detection import family_at, report_on
from pianoprint.io import disk
from pianoprint.io.files import Source
from pianoprint.io.stored_names import check_name, is_name
from pianoprint.io.zips import open_zip
from pianoprint.limits import Limits
from pianoprint.models.family import Family, check_corpus_family
from pianoprint.settings import Settings, read_settings
from pianoprint.store.corpus_audio import audio_members, transcribed_in, without_audio
from pianoprint.store.deletions import note_deletion
from pianoprint.store.quota import check_room

log = logging.getLogger(__name__)


class CorpusSummary(BaseModel):
    name: str
    added: datetime
    bytes: int
    recordings: int
    performers: int
    sha256: str
    family: Family
    charts: int


class Corpus(ImportReport):
    name: str
    added: datetime
    bytes: int = Field(description="The size of the zip.")


class _Pointer(BaseModel):
    format_version: Literal[1] = 1
    zip: str = Field(pattern=r"^[0-9a-f]{32}\.zip$")


class _Record(_Pointer):
    corpus: Corpus


class _Drafted(NamedTuple):
    family: Family | None
    left_out: Sequence[Unreadable] = ()
    notes: Sequence[str] = ()  # on files that are not in the draft


class Corpora:
    """Where `limits` are the settings, their quota holds for each new corpus and each new job on one."""

    def __init__(self, home: Path, limits: Limits) -> None:
        self._root = home / "corpora"
        self._limits = limits

    def put(
        self,
        name: str,
        zip: Path | IO[bytes],
        *,
        replace: bool = False,
        family: Family | None = None,
        progress: Progress = lambda done, total: None,
        transcribe: Transcribe | None = None,
    ) -> Corpus:
        """Keep a copy of the zip under the name. If that fails, the name means what it meant before.

        A name that other content has is refused without `replace`. Unless `family` is given, the content
        tells it. Audio is transcribed on this thread, unless `transcribe` does it.
        """

        def copy(draft: Path) -> _Drafted:
            with zip.open("rb") if isinstance(zip, Path) else nullcontext(zip) as file:
                disk.write_synced(draft, file)
            if not audio_members(draft, limits=self._limits):
                return _Drafted(family)
            sent = draft.rename(draft.with_name("sent.zip"))
            found = family or family_at(sent, limits=self._limits)
            used, _ = self._used(found, sent)
            failed = without_audio(sent, draft, used, limits=self._limits, transcribe=transcribe)
            _sync(draft)
            return _Drafted(found, failed)

        return self._keep(name, copy, progress, replace=replace)

    def add(
        self,
        name: str,
        path: Path,
        *,
        replace: bool = False,
        family: Family | None = None,
        progress: Progress = lambda done, total: None,
    ) -> Corpus:
        """Like `put`, for a corpus of any layout on this machine. Its CSV may name files anywhere."""
        if path.suffix.lower() == ".zip" and path.is_file():
            return self.put(name, path, replace=replace, family=family, progress=progress)
        found = family or family_at(path, limits=self._limits)

        def pack(draft: Path) -> _Drafted:
            left_out = family_named(found).pack(path, draft, limits=self._limits)
            _sync(draft)
            return _Drafted(found, left_out, self._used(found, path)[1])

        return self._keep(name, pack, progress, replace=replace)

    def list(self) -> builtins.list[CorpusSummary]:
        summaries = []
        for name in self._names():
            try:
                corpus = self.describe(name)
            except InputError as error:
                log.warning("%s", error)
                continue
            usable = sum(performer.usable for performer in corpus.performers)
            summaries.append(CorpusSummary.model_validate(dict(corpus) | {"performers": usable}))
        return summaries

    def describe(self, name: str) -> Corpus:
        return self._record(name).corpus

    def check_family(self, name: str, wanted: Family, advice: str) -> None:
        check_corpus_family(name, self.describe(name).family, wanted, advice)

    def delete(self, name: str) -> None:
        with disk.locked(self._root):
            if not self._path(name).exists():
                raise self._unknown(name)
            self._path(name).unlink()
            self._sweep()

    def freed_by(self, name: str) -> int:
        """The bytes that replacing or deleting the corpus would free: none while a job holds it."""
        with suppress(InputError):
            record = self._record(name)
            if record.zip not in self._zips(self._root.glob("pins/*/*.json")):
                return record.corpus.bytes
        return 0

    def pin(self, name: str, holder: str) -> Path:
        """The corpus as it is now, a zip, which stays the same for this holder until it is released."""
        pin = self._pins(holder) / self._path(name).name
        with disk.saving("the job"), disk.locked(self._root):
            pointer = disk.read_record(pin, _Pointer, what="corpus")
            if pointer is None:
                pointer = _Pointer(zip=self._record(name).zip)
                disk.write_record(pin, pointer)
        return self._root / "zips" / pointer.zip

    def release(self, holder: str) -> None:
        if self._pins(holder).exists():
            with disk.locked(self._root):
                shutil.rmtree(self._pins(holder), ignore_errors=True)
                self._sweep()

    def release_abandoned(self, holders: Iterable[str]) -> None:
        """Release what a killed process left pinned: every old pin but those of these holders."""
        if not self._root.exists():
            return
        with disk.locked(self._root):
            for pins in set(self._root.glob("pins/*")) - set(map(self._pins, holders)):
                if time.time() - pins.stat().st_mtime > disk.ABANDONED:
                    shutil.rmtree(pins, ignore_errors=True)
            self._sweep()

    def _keep(
        self,
        name: str,
        write: Callable[[Path], _Drafted],
        progress: Progress,
        *,
        replace: bool,
    ) -> Corpus:
        check_name(name, "corpus")
        with disk.saving("the corpus"), disk.scratch(self._root) as scratch:
            family, left_out, notes = write(draft := scratch / f"{uuid.uuid4().hex}.zip")
            if not replace and (same := self._already_kept(name, draft, family)):
                return same
            self._check_room(name, draft)
            report = report_on(draft, family, limits=self._limits, progress=progress)
            # Audio that could not be transcribed is an empty file in the draft, and has its real cause here.
            explained = {fault.file for fault in left_out}
            unreadable = [*(fault for fault in report.unreadable if fault.file not in explained), *left_out]
            report.listed += len(unreadable) - len(report.unreadable)
            report.unreadable = unreadable
            report.warnings += [note for note in notes if note not in report.warnings]
            if not (report.recordings or report.charts):
                raise InputError(
                    " ".join(["Nothing in this corpus can be used.", *report.lines(3)]), "empty-corpus"
                )
            corpus = Corpus(name=name, added=datetime.now(UTC), bytes=draft.stat().st_size, **dict(report))
            with disk.locked(self._root):
                # Both again, for another may have come during the import.
                if not replace and (same := self._already_kept(name, draft, family)):
                    return same
                self._check_room(name, draft)
                try:
                    disk.move(draft, self._root / "zips" / draft.name)
                    disk.write_record(self._path(name), _Record(zip=draft.name, corpus=corpus))
                finally:
                    self._sweep()
        return corpus

    def _used(self, family: Family, path: Path) -> tuple[builtins.list[Source], builtins.list[str]]:
        used = family_named(family).used
        return used(path, limits=self._limits) if used else ([], [])

    def _already_kept(self, name: str, draft: Path, family: Family | None) -> Corpus | None:
        """The corpus of this name, if it has the draft's files. Any other of this name is a conflict."""
        if not self._path(name).exists():
            return None
        contents = self._contents(draft)
        with suppress(InputError, FileNotFoundError):  # what cannot be read is not the same
            record = self._record(name)
            kept = self._root / "zips" / record.zip
            if family in (None, record.corpus.family) and self._contents(kept) == contents:
                return record.corpus
        advice = "Choose another name, or replace it: --replace on the command line, replace=true over HTTP."
        raise ConflictError(f'There is already a corpus "{name}", with other content. {advice}', "name-taken")

    def _contents(self, zip: Path) -> set[tuple[str, int, int]]:
        """The same files give the same, whenever and however they were packed."""
        with open_zip(zip, limits=self._limits) as archive:
            return {
                (file.filename, file.file_size, file.CRC) for file in archive.infolist() if not file.is_dir()
            }

    def _check_room(self, name: str, draft: Path) -> None:
        growth = draft.stat().st_size - self.freed_by(name)
        if isinstance(self._limits, Settings) and growth > 0:
            check_room(self._limits, growth)

    def _names(self) -> builtins.list[str]:
        return sorted(path.stem for path in self._root.glob("names/*.json"))

    def _path(self, name: str) -> Path:
        if not is_name(name):
            raise self._unknown(name)
        return self._root / "names" / f"{name.lower()}.json"

    def _pins(self, holder: str) -> Path:
        return self._root / "pins" / hashlib.sha256(holder.encode()).hexdigest()[:32]

    def _record(self, name: str) -> _Record:
        record = disk.read_record(self._path(name), _Record, what="corpus")
        if record is None:
            raise self._unknown(name)
        return record

    def _unknown(self, name: str) -> NotFoundError:
        names = ", ".join(self._names()[:20])
        advice = f"The corpora are: {names}." if names else "Upload or add one first."
        return NotFoundError(f'No corpus "{name[:100]}". {advice}', "unknown-corpus")

    def _zips(self, pointers: Iterable[Path]) -> set[str]:
        return {found.zip for path in pointers if (found := disk.read_record(path, _Pointer, what="corpus"))}

    def _sweep(self) -> None:
        """Remove the zips that no name and no holder points at."""
        paths = [*self._root.glob("names/*.json"), *self._root.glob("pins/*/*.json")]
        try:
            wanted = self._zips(paths)
        except InputError:
            return  # a record that cannot be read may point at any of them
        for path in self._root.glob("zips/*.zip"):
            if path.name not in wanted:
                self._forget_audio(path)
                path.unlink()
                note_deletion(self._root.parent)

    def _forget_audio(self, zip: Path) -> None:
        if sha256s := transcribed_in(zip, limits=self._limits):
            from pianoprint.audio.store import forget

            settings = self._limits if isinstance(self._limits, Settings) else read_settings()
            forget(settings.model_copy(update={"home": self._root.parent}), sha256s)


def _sync(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
