"""Opening MusicXML, plain or compressed, and placing what each measure holds in time.

Times are in quarter notes from the start of the measure.
"""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeVar
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from zipfile import ZipFile

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.errors import InputError, LimitError
from pianoprint.io.large_files import turn_to_read
from pianoprint.io.sizes import check_size
from pianoprint.io.zips import member_name, read_member, zip_in
from pianoprint.limits import Limits
from pianoprint.notation.directions import mark_direction
from pianoprint.notation.repeats import MAX_BARS, Marks, too_long

MAX_NODES = 600_000  # elements and attributes: some 40,000 notes, as notation programs write them
MAX_PARTS = 200
_LONGEST_TEXT = 200  # characters kept of a text or an attribute: repeats would multiply a long one
_PIECE = 2**20  # bytes parsed at once
_MAX_MEMBERS = 10_000  # a score, and its pictures and sounds
_CONTAINER = "META-INF/container.xml"
_NUMBER = re.compile(r"[-+]?(?:\d{1,12}(?:\.\d{0,20})?|\.\d{1,20})")
FINEST = 2**20  # keeps sums of durations small, whatever divisions a file names

Made = TypeVar("Made")


class Event(NamedTuple):
    at: Fraction  # with the offset of a harmony or direction already added
    duration: Fraction
    element: Element


@dataclass(frozen=True, slots=True)
class Measure:
    number: str  # as printed
    metre: tuple[int, int]
    length: Fraction  # what its notes and rests fill, which in a pickup is less than the metre
    events: tuple[Event, ...]  # its children, in the order of the file
    element: Element


@dataclass(frozen=True)
class Score:
    title: str | None
    composer: str | None
    parts: tuple[tuple[Measure, ...], ...]
    root: Element


def with_score(data: bytes, use: Callable[[Score], Made], *, limits: Limits) -> Made:
    """What `use` makes of a .musicxml, .xml or .mxl file. The score itself is not kept."""
    check_size(len(data), limits, "chart", what="this score", cause="chart-too-large")
    with turn_to_read(unpacked_size(data)):
        return use(_score(_parse(_unpack(data, limits) if data.startswith(b"PK") else data)))


def unpacked_size(data: bytes) -> int:
    """The most that is read of a file: its own size, or that of the largest member of an .mxl."""
    if not data.startswith(b"PK"):
        return len(data)
    return max((member.file_size for member in _archive(data).infolist()), default=0)


def _score(root: Element) -> Score:
    """From partwise or timewise XML."""
    parts: dict[object, list[tuple[str, Element]]] = {}
    if root.tag == "score-partwise":
        for at, part in enumerate(root.iterfind("part")):
            parts[at] = [(measure.get("number", ""), measure) for measure in part.iterfind("measure")]
    elif root.tag == "score-timewise":
        for measure in root.iterfind("measure"):
            for part in measure.iterfind("part"):
                parts.setdefault(part.get("id"), []).append((measure.get("number", ""), part))
    else:
        message = f'this XML begins with "{root.tag[:60]}" and is no score. Export the piece as MusicXML.'
        raise InputError(message, "bad-musicxml")
    if len(parts) > MAX_PARTS:
        raise _too_large(f"{MAX_PARTS} parts")
    if any(len(part) > MAX_BARS for part in parts.values()):
        raise too_long()
    return Score(
        title=text_of(root, "movement-title", "work/work-title", "credit[credit-type='title']/credit-words"),
        composer=text_of(
            root, "identification/creator[@type='composer']", "credit[credit-type='composer']/credit-words"
        ),
        parts=tuple(tuple(_measures(part)) for part in parts.values()),
        root=root,
    )


def marks_of(score: Score) -> list[Marks]:
    """The repeat signs of each measure, for `unfold`. A sign counts in whichever part it stands."""
    marks = [Marks() for _ in range(max(map(len, score.parts), default=0))]
    coda_signs: set[int] = set()
    for part in score.parts:
        for index, measure in enumerate(part):
            for event in measure.events:
                if event.element.tag == "barline":
                    _mark_bar_line(event.element, marks, index)
                if event.element.tag in ("barline", "direction", "sound"):
                    # A segno at the very end of a measure points at the next one.
                    late = 0 < measure.length <= event.at and index + 1 < len(marks)
                    if _mark_signs(event.element, marks[index], marks[index + late]):
                        coda_signs.add(index)
    # Where nothing says how they sound, the last coda sign is the coda and the others lead to it.
    signs = sorted(at for at in coda_signs if not (marks[at].to_coda or marks[at].coda or marks[at].jump))
    if signs and not any(mark.coda for mark in marks):
        marks[signs.pop()].coda = True
    for index in signs:
        marks[index].to_coda = True
    return marks


def _mark_bar_line(line: Element, marks: list[Marks], index: int) -> None:
    side = line.get("location", "right")
    for repeat in line.iterfind("repeat"):
        if repeat.get("direction") == "forward":
            # Some programs leave out the location of a repeat's start, and mean the left.
            at = index + (line.get("location") == "right")
            if at < len(marks):
                marks[at].start_repeat = True
        elif (at := index - (side == "left")) >= 0:
            marks[at].end_repeat = True
            if re.fullmatch(r"[1-9]\d{0,5}", times := repeat.get("times", "").strip()):
                marks[at].times = int(times)
    for ending in line.iterfind("ending[@type='start']"):
        numbers = re.findall(r"[1-9]\d?", ending.get("number", "").strip() or ending.text or "")
        marks[index].endings = tuple(map(int, numbers))
    if any(ending.get("type") in ("stop", "discontinue") for ending in line.iterfind("ending")):
        marks[index].closes = True


def _mark_signs(element: Element, mark: Marks, starting: Marks) -> bool:
    """True where the element shows a coda sign."""
    words = "".join(words.text or "" for words in element.iter("words"))
    mark_direction(words, mark)
    if element.find(".//segno") is not None and not mark.jump:
        starting.segno = True
    for sound in element.iter("sound"):
        if sound.get("dacapo") == "yes":
            mark.jump = "dc"
        elif "dalsegno" in sound.attrib:
            mark.jump = "ds"
        mark.fine |= "fine" in sound.attrib
        mark.to_coda |= "tocoda" in sound.attrib
        mark.coda |= "coda" in sound.attrib
        starting.segno |= "segno" in sound.attrib
    return element.find(".//coda") is not None or words.strip().lower() == "coda"


def text_of(element: Element, *paths: str) -> str | None:
    """The text at the first of these paths that has any."""
    return next(filter(None, (" ".join((element.findtext(path) or "").split()) for path in paths)), None)


def number_of(element: Element, path: str, default: int = 0) -> Fraction:
    """The decimal number at a path."""
    text = (element.findtext(path) or "").strip()
    if text and not _NUMBER.fullmatch(text):
        message = f'the {path} "{text[:40]}" is no number. Export the score again.'
        raise InputError(message, "bad-musicxml")
    return Fraction(text or default)


def _too_large(limit: str) -> LimitError:
    message = f"this score has more than {limit}. Export fewer parts, or one movement at a time."
    return LimitError(message, "chart-too-large")


def _archive(data: bytes) -> ZipFile:
    if data.count(b"PK\x01\x02") > _MAX_MEMBERS:
        message = f"this zip holds more than {_MAX_MEMBERS:,} files. Send one score at a time."
        raise LimitError(message, "zip-too-many-files")
    return zip_in(io.BytesIO(data), if_damaged="this .mxl file is damaged. Export the score again.")


def _unpack(data: bytes, limits: Limits) -> bytes:
    archive = _archive(data)
    members = {member_name(member): member for member in archive.infolist()}

    def read(name: str) -> bytes:
        check_size(members[name].file_size, limits, "chart", what="this score", cause="chart-too-large")
        return read_member(archive, members[name])

    if _CONTAINER in members:
        names = [entry.get("full-path", "") for entry in _parse(read(_CONTAINER)).iter("rootfile")]
        if names and names[0] in members:  # later entries are other renderings, such as a PDF
            return read(names[0])
    scores = [
        name
        for name in members
        if name.lower().endswith((".xml", ".musicxml")) and not name.startswith(("META-INF/", "__MACOSX/"))
    ]
    if len(scores) != 1:
        message = f"this zip holds {len(scores)} MusicXML scores, not one. Unpack it and name the files."
        raise InputError(message, "bad-musicxml")
    return read(scores[0])


class _Tree:
    """Builds the elements, without the spaces that indent them and the ends of long texts."""

    def __init__(self) -> None:
        self.builder = TreeBuilder()
        self._text = ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._text = ""
        self.builder.start(tag, {name: value[:_LONGEST_TEXT] for name, value in attributes.items()})

    def data(self, text: str) -> None:
        if len(self._text) < _LONGEST_TEXT:
            self._text = (self._text + text if self._text else text.lstrip())[:_LONGEST_TEXT]

    def end(self, tag: str) -> None:
        if self._text:
            self.builder.data(self._text)
        self._text = ""
        self.builder.end(tag)


def _parse(data: bytes) -> Element:
    def refuse(name: str, *_: object) -> None:
        message = f'this XML declares the entity "{name[:40]}", and none is read. Export the score again.'
        raise InputError(message, "bad-musicxml")

    def refuse_defaults(name: str, *_: object) -> None:
        message = f'this XML has its own rules for the attributes of "{name[:40]}". Export the score again.'
        raise InputError(message, "bad-musicxml")

    # Counted before parsing, since Expat gathers all of an element's attributes before it reports any.
    if data.count(b"<") - data.count(b"</") + data.count(b"=") > MAX_NODES:
        raise _too_large(f"{MAX_NODES:,} elements and attributes")
    # Expat alone fetches nothing, not even the DTD that every score names.
    parser, tree = expat.ParserCreate(), _Tree()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = tree.start, tree.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = tree.data, refuse
    parser.AttlistDeclHandler = refuse_defaults  # which would be added to every element, uncounted
    try:
        text = memoryview(data.lstrip())
        for first in range(0, len(text), _PIECE):
            stop_if_cancelled()
            parser.Parse(text[first : first + _PIECE], False)
        parser.Parse(b"", True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two are about encodings
        message = f"this XML is damaged ({str(error)[:200]}). Export the score again."
        raise InputError(message, "bad-musicxml") from None
    return tree.builder.close()


def _measures(part: Sequence[tuple[str, Element]]) -> Iterator[Measure]:
    divisions, metre = Fraction(1), (4, 4)
    for number, measure in part:
        stop_if_cancelled()
        now = onset = length = Fraction(0)
        events = []
        for child in measure:
            at, duration = now, Fraction(0)
            if child.tag == "attributes":
                divisions = abs(number_of(child, "divisions")) or divisions
                metre = _metre(child) or metre
            elif child.tag in ("harmony", "direction"):
                at += number_of(child, "offset") / divisions
            elif child.tag in ("note", "forward", "backup", "figured-bass"):
                duration = (abs(number_of(child, "duration")) / divisions).limit_denominator(FINEST)
                if child.tag == "backup":
                    now = max(now - duration, Fraction(0))
                elif child.find("chord") is not None:
                    at = onset
                elif child.tag != "figured-bass":
                    onset, now = now, (now + duration).limit_denominator(FINEST)
                    length = max(length, now)
            events.append(Event(at, duration, child))
        yield Measure(number, metre, length, tuple(events), measure)


def _metre(attributes: Element) -> tuple[int, int] | None:
    """Additive metres are summed: 3+2 over 8 is 5/8, and 2/4 with 3/8 is 7/8."""
    time = attributes.find("time")
    if time is None:
        return None
    pairs = [
        (sum(map(int, re.findall(r"\d{1,3}", beats.text or ""))), int(unit))
        for beats, kind in zip(time.iterfind("beats"), time.iterfind("beat-type"), strict=False)
        if re.fullmatch(r"[1-9]\d?", unit := (kind.text or "").strip())
    ]
    finest = max((unit for _, unit in pairs), default=4)
    count = sum(beats * finest // unit for beats, unit in pairs)
    return (count, finest) if count else None
