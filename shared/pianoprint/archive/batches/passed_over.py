"""The files of a zip or folder that got no row, grouped so that a few odd ones show among thousands."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from pianoprint.archive.batches.batch import PassedOver

MOST_NAMED = 100  # files in a group
MOST_SUFFIXES = 20
UNKNOWN = "Not MIDI, audio or a catalogue"


def passed_over(others: Iterable[str], twins: Iterable[str], tables: Iterable[str]) -> list[PassedOver]:
    suffixes = {name: PurePosixPath(name).suffix.lower()[:20] or "no suffix" for name in others}
    usual = dict(Counter(suffixes.values()).most_common(MOST_SUFFIXES))
    groups = defaultdict(list)
    for name, suffix in suffixes.items():
        groups[f"{UNKNOWN}: {suffix if suffix in usual else 'other suffixes'}"].append(name)
    groups["Audio whose MIDI file was used instead"] = list(twins)
    groups["Tables that were not taken as the catalogue"] = list(tables)
    return [
        PassedOver(why=why, count=len(files), files=[name[-300:] for name in files[:MOST_NAMED]])
        for why, files in groups.items()
        if files
    ]
