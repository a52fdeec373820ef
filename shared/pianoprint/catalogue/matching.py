"""Which file each row of a catalogue means."""

from collections.abc import Sequence

from pianoprint.catalogue.item import Item
from pianoprint.catalogue.sheet import Sheet
from pianoprint.io.files import is_audio_name
from pianoprint.io.paths import Found, find_files


def match_files(sheet: Sheet | None, files: Sequence[str]) -> list[Item]:
    """The catalogue's rows in order, then the files that have none. Several rows may share a file."""
    items: list[Item] = []
    if sheet:
        by_name = _find([row.file for row in sheet.rows], files)
        for number, row in enumerate(sheet.rows, 1):
            found = by_name[row.file]
            item = Item(number=number, status="no-file", file=found.file, listed=row, error=found.why)
            if found.file:
                item.error = sheet.faults.get(row.line)
            if found.file or found.ambiguous:
                item.status = "failed" if item.error else "waiting"
            items.append(item)
    listed = {item.file for item in items}
    rest = [file for file in files if file not in listed]
    return items + [Item(number=n, status="waiting", file=f) for n, f in enumerate(rest, len(items) + 1)]


def _find(names: Sequence[str], files: Sequence[str]) -> dict[str, Found]:
    """A name that fits one MIDI file means that file, whatever audio of its name lies in other folders."""
    found = find_files(names, files)
    if any(each.ambiguous for each in found.values()) and any(map(is_audio_name, files)):
        midi = find_files(names, [file for file in files if not is_audio_name(file)])
        found |= {name: each for name, each in midi.items() if each.file and found[name].ambiguous}
    return found
