"""What an export may say of a row: whom it names, and on whose word. Every format says the same."""

import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePosixPath

from pianoprint.attribution.answer import Attribution
from pianoprint.catalogue.headings import Heading, heading
from pianoprint.catalogue.item import Decision, Item, Listed, NamedPerformer
from pianoprint.catalogue.sheet import TITLES
from pianoprint.io.files import is_audio_name
from pianoprint.io.paths import in_another_folder
from pianoprint.io.tables import find_columns
from pianoprint.names import find_performer, is_placeholder, name_key, names_in

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_MEDIA_TYPES = {
    suffix: media_type
    for media_type, suffixes in {
        "audio/wav": "wav wave bwf rf64",
        "audio/flac": "flac",
        "audio/aiff": "aif aiff aifc",
        "audio/mpeg": "mp3 mp2",
        "audio/mp4": "m4a",
        "audio/aac": "aac",
        "audio/ogg": "ogg oga opus",
        "video/mp4": "mp4 m4v",
        "video/quicktime": "mov",
        "video/matroska": "mkv",
        "video/webm": "webm",
    }.items()
    for suffix in suffixes.split()
}
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:pianoprint")


@dataclass(frozen=True)
class Named:
    name: str
    heading: Heading
    uri: str | None


@dataclass(frozen=True)
class Credit:
    item: Item
    performers: list[Named]  # the reviewer's; while nobody has decided, the model's at `high` confidence
    title: str
    batch: str | None

    @property
    def identifier(self) -> str | None:
        return self.item.listed.identifier if self.item.listed else None

    @property
    def catalogued(self) -> str | None:
        return self.item.listed.performer if self.item.listed else None

    @property
    def file(self) -> str:
        return self.item.file or (self.item.listed.file if self.item.listed else "")

    @property
    def key(self) -> uuid.UUID:
        """The same in every export of this recording."""
        answer, row = self.item.attribution, self.item.listed
        span = (row.start, row.end) if row else (None, None)
        return stable_id(ascii((self.identifier, self.file, answer and answer.input.sha256, span)))

    @property
    def machine_note(self) -> str:
        """Names no performer, so that it can stand where the suggestion may not."""
        answer = self.item.attribution
        if answer is None:
            return f"Not attributed by pianoprint: {self.item.error or self.item.status}"
        what = "No performer suggested"
        if answer.performer:
            what = "Performer suggested" if answer.confidence == "high" else "Weak suggestion made"
        when = f" on {utc(self.item.attributed):%Y-%m-%d}" if self.item.attributed else ""
        sure = f"confidence {answer.confidence}, certainty {answer.certainty:.3f}"
        mixed = " The player seems to change during the recording." if answer.mixed else ""
        stray = " The file heard lies in another folder than the catalogue says." * _has_stray_file(self.item)
        audio = " The notes were transcribed by machine from audio." * (answer.input.source == "audio")
        return f"{what} by machine ({software(answer)}){when}: {sure}.{audio}{mixed}{stray}"

    @property
    def media_type(self) -> str:
        """Of the file that was heard."""
        file = self.item.file or ""
        if not is_audio_name(file):
            return "audio/midi"
        return _MEDIA_TYPES.get(PurePosixPath(file).suffix.lower()[1:], "application/octet-stream")

    @property
    def review_note(self) -> str:
        if self.item.decision:
            return decided(self.item.decision)
        return "Not reviewed." if self.performers else ""

    @property
    def note(self) -> str:
        return f"{self.machine_note} {self.review_note}".strip()


def credits(
    items: Iterable[Item], *, header: Sequence[str], uris: Mapping[str, str], batch: str | None = None
) -> Iterator[Credit]:
    known = {name_key(name): uri for name, uri in uris.items()}
    filed = {name_key(name): said for name in uris if (said := heading(name)).surname_first}
    title_column = find_columns(header, {"title": TITLES}).get("title")

    def named(performer: NamedPerformer, row: Listed | None) -> Named:
        key, said = name_key(performer.name), heading(performer.name)
        labelled = names_in(row.performer) if row and row.performer else []
        label = next((name for name in labelled if find_performer(name, [performer.name]) is not None), None)
        if not said.surname_first:  # the archive may have shown where the surname begins
            said = heading(label) if label and heading(label).surname_first else filed.get(key, said)
        uri = row.uri if row and labelled == [label] else None
        return Named(performer.name, said, performer.uri or uri or known.get(key))

    for item in items:
        row = item.listed
        title = row.cells[title_column].strip() if row and title_column is not None else ""
        file = item.file or (row.file if row else "")
        performers = [named(one, row) for one in _performers(item) if not is_placeholder(one.name)]
        yield Credit(item, performers, title or PurePosixPath(file).stem or "Untitled recording", batch)


def _performers(item: Item) -> list[NamedPerformer]:
    if item.decision:
        return [] if item.decision.action == "rejected" else item.decision.performers
    answer = item.attribution
    if answer and answer.performer and answer.confidence == "high" and not _has_stray_file(item):
        return [NamedPerformer(name=answer.performer)]
    return []


def _has_stray_file(item: Item) -> bool:
    """A batch stored by 0.2.0 may have given a row the file of that name from another folder."""
    return bool(item.listed and item.file and in_another_folder(item.listed.file, item.file))


def software(answer: Attribution) -> str:
    return f"pianoprint, model {answer.model.name}, version {answer.model.version}"


def decided(decision: Decision) -> str:
    what = "Catalogue's label" if decision.action == "kept" else "Suggestion"
    if decision.action == "rejected" and decision.rejected:
        what += f" of {decision.rejected}"
    said = f"{what} {decision.action} by {decision.reviewer} on {utc(decision.time):%Y-%m-%d}."
    return f"{said} {decision.note}".strip()


def utc(time: datetime) -> datetime:
    """SQLite gives times back without their zone."""
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def timestamp(time: datetime) -> str:
    return f"{utc(time):%Y-%m-%dT%H:%M:%SZ}"


def stable_id(text: str) -> uuid.UUID:
    return uuid.uuid5(_NAMESPACE, xml_text(text))


def xml_text(text: str) -> str:
    """XML cannot hold most control codes even escaped, nor the bytes of a file name that is not UTF-8."""
    return _NOT_XML.sub("\ufffd", text)
