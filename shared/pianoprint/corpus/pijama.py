"""PiJAMA as it is downloaded: `pijama.csv`, and a folder of MIDI from either or both of two transcribers."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from pianoprint.corpus.entry import Entry
from pianoprint.corpus.listing import COLUMNS as LISTING
from pianoprint.corpus.listing import entry_of
from pianoprint.corpus.trees import Tree
from pianoprint.errors import InputError
from pianoprint.io.tables import read_table
from pianoprint.names import name_key

TRANSCRIBERS = ("midi_kong", "midi", "midi_hawthorne")  # the one to prefer first
CONDITIONS = ("studio", "live")
COLUMNS = LISTING | {
    "path": ["midi_filepath"],
    "start": ["performance_start_sec", *LISTING["start"]],
    "end": ["performance_end_sec", *LISTING["end"]],
    "musicbrainz": ["mb_artist_id"],
}
_MUSICBRAINZ_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Unzipping may put a folder inside one of its own name.
_FOLDERS = [
    form.format(name) for name in TRANSCRIBERS for form in ("{0}", "data/{0}", "{0}/{0}", "{0}/data/{0}")
]


def read_pijama(tree: Tree, path: Path) -> list[Entry] | None:
    """None for a table that is not PiJAMA's."""
    try:
        table = read_table(
            tree.read(path), source=tree.where(path), columns=COLUMNS, required=["path", "performer"]
        )
    except InputError as error:
        if error.cause == "no-header":
            return None
        raise
    folders = [folder for folder in _FOLDERS if tree.zipped or tree.existing(path.parent / folder)]
    as_typed = tree.find(path.parent, [row.named["path"] for row in table.rows])
    entries = []
    ids: dict[str, Counter[str]] = defaultdict(Counter)
    for row in table.rows:
        typed = row.named["path"].replace("\\", "/")
        if not typed and not row.named["performer"]:
            continue
        tail = "/".join(typed.split("/")[-4:])  # condition, pianist, album, title
        places = (tree.existing(path.parent / folder / tail) for folder in (*folders, "."))
        entries.append(entry_of(table, row, next(filter(None, places), as_typed[row.named["path"]])))
        ids[name_key(row.named["performer"])].update(
            _MUSICBRAINZ_ID.findall(row.named.get("musicbrainz", "").lower())
        )
    # The commonest, since a few rows name a namesake or a guest.
    uris = {
        key: f"https://musicbrainz.org/artist/{max(sorted(counts), key=counts.__getitem__)}"
        for key, counts in ids.items()
        if counts
    }
    return [
        replace(entry, context=entry.context or "solo", uri=uris.get(name_key(entry.performer), entry.uri))
        for entry in entries
    ]


def pair_transcriptions(tree: Tree, entries: list[Entry]) -> list[Entry]:
    """Give each recording its other transcriptions as versions, in whichever layout it was reached."""
    listed = {entry.path: entry for entry in entries}
    paired = []
    for entry in entries:
        versions = []
        for other, preferred in _transcriptions(tree, entry.path):
            twin = listed.get(other)
            if twin and (twin.performer, twin.split) != (entry.performer, entry.split):
                continue  # labelled otherwise, which the search for duplicates reports
            if twin and preferred:
                break
            versions.append(other)
        else:
            paired.append(replace(entry, versions=tuple(versions)) if versions else entry)
    return paired


def _transcriptions(tree: Tree, path: Path) -> list[tuple[Path, bool]]:
    """The same file under the other transcribers, and whether each is preferred to this one."""
    parts = path.parts
    if len(parts) < 5 or parts[-5] not in TRANSCRIBERS or parts[-4] not in CONDITIONS:
        return []
    own = parts[-5]
    found = []
    for other in TRANSCRIBERS:
        above = (
            other if part == own and place >= len(parts) - 7 else part
            for place, part in enumerate(parts[:-4])
        )
        places = (Path(*parts[:-5], other, *parts[-4:]), Path(*above, *parts[-4:]))
        if other != own and (file := next(filter(None, map(tree.existing, dict.fromkeys(places))), None)):
            found.append((file, TRANSCRIBERS.index(other) < TRANSCRIBERS.index(own)))
    return found
