"""The Jazz Trio Database and the paper's archive: <track>/piano_midi.mid beside <track>/metadata.json."""

import json
from pathlib import Path
from typing import Any

from pianoprint.corpus.entry import Entry
from pianoprint.corpus.trees import Tree
from pianoprint.errors import InputError
from pianoprint.io.files import as_input_error, is_audio_name
from pianoprint.io.text import decoded


def read_tracks(tree: Tree) -> tuple[list[Entry], str] | None:
    labels = {file.parent: file for file in tree.files if file.name.lower() == "metadata.json"}
    tracks = [file for file in tree.recordings if file.stem.lower() == "piano_midi"]
    # A track that has no MIDI yet may have the piano's audio.
    waiting = labels.keys() - {track.parent for track in tracks}
    audio = (file for file in tree.recordings if is_audio_name(file.name) and file.stem.lower() == "piano")
    tracks += [file for file in audio if file.parent in waiting]
    if not any(track.parent in labels for track in tracks):
        return None
    entries = []
    for track in tracks:
        try:
            if track.parent not in labels:
                raise InputError(
                    "it has no metadata.json beside it. Add one that names the pianist.", "bad-corpus"
                )
            entries.append(_entry(track, tree.read(labels[track.parent])))
        except (InputError, OSError) as error:
            tree.faults.append((track, as_input_error(error)))
    return entries, "a folder for each track, with its metadata.json"


def _entry(track: Path, data: bytes) -> Entry:
    text = decoded(data)
    try:
        metadata = _fields(json.loads(text))  # which, unlike stricter parsers, takes NaN
    except (ValueError, RecursionError) as error:
        raise InputError(f"its metadata.json is not JSON ({error}). Correct it.", "bad-corpus") from None
    musicians = _fields(metadata.get("musicians"))
    pianist = _text(metadata.get("pianist")) or _text(musicians.get("pianist"))
    if not pianist:
        raise InputError('its metadata.json names no "pianist". Add one.', "bad-corpus")
    source = track.parent.parent.name.lower()
    accompanied = source == "jtd" or any(_text(musicians.get(role)) for role in ("bassist", "drummer"))
    # The timestamps are those of the solo within the whole track; the MIDI is already cut to them.
    return Entry(
        track,
        pianist,
        album=_text(metadata.get("album_name")),
        title=_text(metadata.get("track_name")) or track.parent.name,
        context="trio" if accompanied and source != "pijama" else "solo",
    )


def _fields(value: Any) -> dict[str, Any]:
    return {key.strip().lower(): item for key, item in value.items()} if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    """An album may be called 1975. NaN and null are no label."""
    text = str(value).strip() if type(value) in (str, int) else ""
    return "" if text in ("nan", "NaN") else text.encode(errors="replace").decode()
