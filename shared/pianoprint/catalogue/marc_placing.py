"""Which of an archive's MARC records each row belongs to. Evidence that conflicts places nothing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest
from pathlib import PureWindowsPath
from urllib.parse import unquote

from pianoprint.catalogue.credit import Credit
from pianoprint.catalogue.marc_scanning import Placed, Scanned
from pianoprint.io.files import AUDIO_SUFFIXES, MIDI_SUFFIXES
from pianoprint.io.paths import find_files

# Where an archive keeps a recording's number, besides 001: standard and publisher's numbers, the number in
# another system, a local call number, a shelf mark or barcode, Koha's two and Symphony's two.
IDENTIFIERS = {"024": "a", "028": "a", "035": "a", "099": "a", "852": "jp", "952": "op", "999": "ai"}
_ORGANISATION = re.compile(r"^\([^()]*\)\s*")
_HOST = re.compile(r"^\w+://[^/]*")
# Every tape has a file of such a name.
_COMMONPLACE = re.compile(r"(?:track|side|take|part|audio|master|untitled)?[\W_]*(?:\d{1,3}|[ab])?", re.I)


@dataclass
class Placing:
    labels: list[str] = field(default_factory=list)  # of every record, for messages
    rows: dict[int, list[Credit]] = field(default_factory=dict)  # by the record's place in the file
    conflicts: dict[int, str] = field(default_factory=dict)  # by the row's number


def place_rows(records: Iterable[Scanned], rows: Sequence[Credit]) -> Placing:
    evidence = _Evidence(records, rows)
    placing = Placing(evidence.labels)
    for row in rows:
        found = evidence.record_of(row)
        if isinstance(found, int):
            placing.rows.setdefault(found, []).append(row)
        elif found:
            placing.conflicts[row.item.number] = found
    return placing


class _Evidence:
    """Sets of records, each record by its place in the file."""

    def __init__(self, records: Iterable[Scanned], rows: Sequence[Credit]) -> None:
        self.labels: list[str] = []
        self._control, self._numbered, links = (defaultdict[str, set[int]](set) for _ in range(3))
        for place, record in enumerate(records):
            label = f"record {place + 1}"
            for said in record.fields:
                if said.tag == "001":
                    for number in said.values(""):
                        label = f"record {place + 1} (001 {number:.40})"
                        self._control[number.casefold()].add(place)
                        self._numbered[number.casefold()].add(place)
                elif said.tag in IDENTIFIERS:
                    for number in said.values(*IDENTIFIERS[said.tag]):
                        self._numbered[number.casefold()].add(place)
                        self._numbered[_ORGANISATION.sub("", number).casefold()].add(place)
                elif said.tag == "856":
                    for link in _links(said):
                        links[link].add(place)
            self.labels.append(label)
        self._read_links(links, rows)
        # The rows that each record's numbers point to, and those that its links do.
        self._by_number, self._by_link = defaultdict[int, set[str]](set), defaultdict[int, set[str]](set)
        for number in {_number(row) for row in rows} - {""}:
            for place in self._numbered.get(number, ()):
                self._by_number[place].add(number)
        for file, number in {(row.file, _number(row)) for row in rows}:
            for place in self._surely.get(file, ()):
                self._by_link[place].add(number)

    def _read_links(self, links: dict[str, set[int]], rows: Sequence[Credit]) -> None:
        """By file: the records that may link to it, and those that surely do. Namesakes go by stem."""
        self._linked, self._surely, self._namesakes = (defaultdict[str, set[int]](set) for _ in range(3))
        for link, found in find_files(links, list({row.file: None for row in rows})).items():
            self._namesakes[_stem(link)] |= links[link]
            if file := found.file:
                self._linked[file] |= links[link]
                same_folder = found.depth > 1 or PureWindowsPath(link).parent == PureWindowsPath(file).parent
                if same_folder or not _COMMONPLACE.fullmatch(_stem(file)):
                    self._surely[file] |= links[link]

    def record_of(self, row: Credit) -> int | str | None:
        """The record's place, or why the row has none, or None where nothing points to any."""
        number = _number(row)
        numbered = self._numbered.get(number, set()) if number else set()
        linked = self._surely.get(row.file) or self._linked.get(row.file, set())
        if numbered:
            # Tracks may share a publisher's number or a tape, and the other sign then tells them apart.
            found = (self._control.get(number) or numbered) & linked if linked else numbered
            if not found:
                holders = self._name(self._control.get(number) or numbered)
                return f"Its identifier is in {holders}, but its file is in {self._name(linked)}."
            if len(found) > 1:
                return f"Its identifier is in several records: {self._name(found)}."
            if not linked and (others := self._by_link.get(min(found))) and number not in others:
                return f"Its identifier is in {self._name(found)}, which links to another row's file."
            return min(found)
        if not (found := self._surely.get(row.file, set())):
            if namesakes := self._namesakes.get(_stem(row.file)):
                return f"A file of its name is in {self._name(namesakes)}, but may be another folder's."
            return None
        if len(found) > 1:
            return f"Its file is in several records: {self._name(found)}."
        if number and self._by_number.get(min(found)):
            return f"Its file is in {self._name(found)}, which has another row's identifier."
        return min(found)

    def _name(self, places: set[int]) -> str:
        names = [self.labels[place] for place in nsmallest(3, places)]
        return " and ".join(names + ["others"] * (len(places) > 3))


def _number(row: Credit) -> str:
    return (row.identifier or "").casefold()


def _links(said: Placed) -> list[str]:
    """An 856's recordings. An address with another ending is a page or a picture; $d is the folder of $f."""
    addresses = (unquote(_HOST.sub("", address).partition("?")[0]) for address in said.values("u"))
    recordings = [name for name in addresses if name.casefold().endswith(AUDIO_SUFFIXES + MIDI_SUFFIXES)]
    return recordings + ["/".join([*said.values("d")[:1], name]) for name in said.values("f")]


def _stem(path: str) -> str:
    return PureWindowsPath(path).stem.casefold()  # which takes both kinds of slash
