"""A batch's files, in batches/<id> under the home folder."""

import shutil
from pathlib import Path

from pianoprint.archive.batches.members import Member, audio_number
from pianoprint.errors import NotFoundError
from pianoprint.io.sizes import check_size
from pianoprint.io.zips import read_place
from pianoprint.limits import Limits
from pianoprint.settings import Settings


class BatchFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.zip = path / "files.zip"  # holds the MIDI files
        self.upload = path / "upload.zip"  # a zip that holds audio, until the batch has ended
        self.transcribed = path / "transcribed"  # the notes and the listening copy of each audio file
        self.hashes = path / "hashes"  # an empty file for each audio file begun, named by its SHA-256
        self.model = path / "model"  # a copy, so that publishing or deleting a version changes no batch
        self.runs = path / "runs"  # what finds the same performance, in a file for each chunk
        self.pending = path / "pending"  # there until the batch's record is known to be stored

    @classmethod
    def of(cls, home: Path, batch: str) -> "BatchFolder":
        return cls(home / "batches" / batch)

    def notes(self, audio: int) -> Path:
        return self.transcribed / f"{audio}.mid"

    def listening_copy(self, audio: int) -> Path:
        return self.transcribed / f"{audio}.opus"

    def failure(self, audio: int) -> Path:
        """Says why the file has no notes."""
        return self.transcribed / f"{audio}.failed"

    def midi(self, member: Member, limits: Limits) -> bytes:
        """A MIDI file as it was sent, or the transcription of an audio file."""
        if (audio := audio_number(member)) is None:
            check_size(member["file_size"], limits)
            return read_place(self.zip, member)
        if self.failure(audio).exists():
            raise NotFoundError(self.failure(audio).read_bytes().decode(), "not-transcribed")
        return self.notes(audio).read_bytes()

    def release(self) -> None:
        """Remove what only the work needed."""
        for folder in (self.model, self.runs):
            shutil.rmtree(folder, ignore_errors=True)
        for file in (self.upload, *self.transcribed.glob(".*")):  # those are a killed process's drafts
            file.unlink(missing_ok=True)

    def forget_transcriptions(self, settings: Settings) -> None:
        """Remove its audio's notes from the store of transcriptions, unless another batch has that audio."""
        if ours := {path.name for path in self.hashes.glob("*")}:
            from pianoprint.audio.store import forget  # late, so that MIDI alone never loads it

            theirs = (path for path in self.path.parent.glob("*/hashes/*") if path.parent != self.hashes)
            forget(settings, ours.difference(path.name for path in theirs))

    def delete(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
