"""Whether a batch's audit checked anything. "No doubts" must never stand for "no labels were read"."""

from collections.abc import Mapping, Sequence

from pianoprint.archive.batches.batch import Counts
from pianoprint.catalogue.sheet import COLUMNS
from pianoprint.io.tables import find_columns

MOST_NAMED = 20  # columns


def nothing_checked(header: Sequence[str], request: Mapping[str, object], counts: Counts) -> str | None:
    """Why no label was checked, and what to do. None where one was, or may yet be."""
    if counts.agrees or counts.doubts or counts.unsure:
        return None
    if not header:
        return "No label was checked: there is no catalogue."
    named = {role: request.get(f"{'id' if role == 'identifier' else role}_column") for role in COLUMNS}
    used = find_columns(header, {role: [str(n)] if (n := named[role]) else COLUMNS[role] for role in COLUMNS})
    if "performer" not in used:
        why = "no column of the catalogue is headed as the performer's."
    elif counts.waiting:
        return None
    elif counts.unknown:
        why = "the model knows none of the catalogue's performers. Use or train one that does."
    elif counts.attributed <= counts.no_row and counts.no_file + counts.failed:
        return "No label was checked: rows lack their files, or failed. Each row says why."
    else:
        why = f'no performer was read from the column "{header[used["performer"]]:.60}".'
    rest = [f'"{name:.60}"' for place, name in enumerate(header) if name and place not in used.values()]
    if not rest:
        return f"No label was checked: {why}"
    columns = ", ".join(rest[:MOST_NAMED]) + " and others" * (len(rest) > MOST_NAMED)
    return (
        f"No label was checked: {why} Columns passed over: {columns}. If one of them names the performers, "
        "submit the batch again with it as the performer column."
    )
