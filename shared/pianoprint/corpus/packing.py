"""A corpus on disk as one zip that stands alone, wherever its files lay."""

import csv
import io
import os
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from pianoprint.attribution.inputs import read_as_midi
from pianoprint.corpus.layouts import survey
from pianoprint.corpus.report import Unreadable, printable
from pianoprint.errors import InputError
from pianoprint.io.files import Source, is_litter
from pianoprint.limits import Limits


def pack_corpus(path: Path, target: Path, *, limits: Limits) -> list[Unreadable]:
    """Write the recordings with a CSV of their labels, and return the files that had to be left out.

    Audio is written as its transcription, under its own name.
    """
    found = survey(path, limits=limits)
    files = {
        file: Path(os.path.normpath(file.absolute())) for e in found.entries for file in (e.path, *e.versions)
    }
    base = os.path.normpath(found.root.absolute())
    with suppress(ValueError):  # on two drives
        base = os.path.commonpath([base, *files.values()])
    faults = list(found.faults)
    names: dict[Path, str] = {}
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for source, data in read_as_midi(map(Source, files), limits=limits):
            file, whole = source.path, files[source.path]
            if isinstance(data, InputError):
                faults.append((file, data))
                continue
            parts = whole.relative_to(base if whole.is_relative_to(base) else whole.anchor).parts
            names[file] = printable("/".join("_" * is_litter(part) + part for part in parts))
            archive.writestr(names[file], data)
        # Never opened in a spreadsheet, so labels are not altered to keep them from running as formulas.
        writer = csv.writer(listing := io.StringIO(), quoting=csv.QUOTE_ALL)
        writer.writerow(
            ("path", "performer", "album", "title", "context", "split", "start", "end", "performer uri")
        )
        writer.writerows(
            (names[e.path], e.performer, e.album, e.title, e.context, e.split, e.start, e.end, e.uri)
            for e in found.entries
            if e.path in names
        )
        archive.writestr("corpus.csv", printable(listing.getvalue()))
    return [Unreadable.of(file, error, root=found.root) for file, error in faults]
