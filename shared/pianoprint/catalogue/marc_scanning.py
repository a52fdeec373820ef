"""An archive's MARCXML, read a record at a time with the place of each field in the file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO
from xml.parsers import expat

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.catalogue.marc import NAMESPACE
from pianoprint.errors import InputError

BLOCK = 64 * 1024


@dataclass(slots=True)
class Placed:
    """A field, or the leader. `start` and `end` are offsets in bytes, and take in the `indent` before it."""

    tag: str
    indicator: str
    indent: str
    start: int
    end: int = 0
    subfields: list[tuple[str, str]] = field(default_factory=list)  # a control field's text has the code ""

    def values(self, *codes: str) -> list[str]:
        return [text.strip() for code, text in self.subfields if code in codes]


@dataclass
class Scanned:
    prefix: str  # of the MARC namespace, with its colon
    fields: list[Placed] = field(default_factory=list)


def scan(file: IO[bytes]) -> Iterator[Scanned]:
    """Every record that has a field, wherever it lies: alone, in a collection or in an OAI-PMH answer."""
    file.seek(0)
    scanner = _Scanner()
    while True:
        stop_if_cancelled()
        block = file.read(BLOCK)
        try:
            scanner.parser.Parse(block, not block)
        except InputError:
            raise
        except (expat.ExpatError, ValueError, LookupError) as error:
            advice = "Export them as MARCXML in UTF-8; binary MARC (.mrc) must be converted first."
            raise InputError(f"The records cannot be read as XML ({error}). {advice}", "bad-marc") from None
        yield from scanner.done
        scanner.done.clear()
        if not block:
            return


class _Scanner:
    """On expat, because it alone tells where in the bytes it is."""

    def __init__(self) -> None:
        self.done: list[Scanned] = []
        self._record: Scanned | None = None
        self._open: Placed | None = None
        self._closed: Placed | None = None
        self._code: str | None = None
        self._text: list[str] = []
        self._text_start = 0
        self.parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.namespace_prefixes = True
        parser.StartDoctypeDeclHandler = _refuse_doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.CommentHandler = parser.ProcessingInstructionHandler = self._aside

    def _mark(self) -> int:
        """A field ends where the next thing after it begins."""
        here = self.parser.CurrentByteIndex
        if self._closed:
            self._closed.end, self._closed = here, None
        return here

    def _aside(self, *_: str) -> None:
        self._mark()
        if not self._open:
            self._text.clear()

    def _characters(self, text: str) -> None:
        here = self._mark()
        if not self._text:
            self._text_start = here
        self._text.append(text)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        here = self._mark()
        local, prefix = _marc_name(name)
        if local == "record":
            self._record, self._open = Scanned(prefix), None
        elif self._record and local in ("leader", "controlfield", "datafield"):
            indent = "".join(self._text)
            indent, start = (indent, self._text_start) if indent.isspace() else ("", here)
            self._open = Placed(attributes.get("tag", "000"), attributes.get("ind1", " "), indent, start)
            self._record.fields.append(self._open)
            self._code = "" if local == "controlfield" else None
        elif local == "subfield":
            self._code = attributes.get("code", "")
        self._text.clear()

    def _end(self, name: str) -> None:
        self._mark()
        local, _ = _marc_name(name)
        if self._open and self._code is not None:
            self._open.subfields.append((self._code, "".join(self._text)))
        if local in ("leader", "controlfield", "datafield"):
            self._closed, self._open = self._open, None
        elif local == "record" and self._record:
            if self._record.fields:
                self.done.append(self._record)
            self._record = None
        self._code = None
        self._text.clear()


@lru_cache(maxsize=64)
def _marc_name(name: str) -> tuple[str, str]:
    """An element's name and prefix. Some systems write MARCXML with no namespace."""
    namespace, local, *prefix = name.split(" ") if " " in name else (NAMESPACE, name)
    return (local, "".join(f"{part}:" for part in prefix)) if namespace == NAMESPACE else ("", "")


def _refuse_doctype(*_: object) -> None:
    message = "The records begin with a DOCTYPE, which MARCXML does not use. Take it out."
    raise InputError(message, "bad-marc")
