"""A batch's results in the formats that catalogues take in."""

from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from pianoprint.archive.batches.store import StoredBatch
from pianoprint.catalogue.exports import export
from pianoprint.catalogue.identifiers import listed_uris, overlaid, stored_uris

if TYPE_CHECKING:
    from pianoprint.catalogue.marc_adding import Added


def uris_of(batch: StoredBatch) -> dict[str, str]:
    """The model's URIs, overlaid by the archive's stored ones, and those by the catalogue's own."""
    carried = {performer: uri for performer, uri in batch.performers.items() if uri}
    listed = listed_uris(item.listed for item in batch.items() if item.listed) if batch.header else {}
    return overlaid(overlaid(carried, stored_uris(batch.settings.home)), listed)


def export_batch(batch: StoredBatch, format: str) -> Iterator[bytes]:
    batch.check_ended()
    title = batch.name or batch.id
    return export(
        batch.items(),
        format,
        header=batch.header,
        uris=uris_of(batch),
        places=batch.top,
        title=title,
        batch=batch.id,
    )


def add_to_marc(batch: StoredBatch, records: IO[bytes]) -> "Added":
    """The archive's own MARCXML, with the batch's results added."""
    from pianoprint.catalogue.marc_adding import add_to_records  # late: pymarc takes 0.1 s to import

    batch.check_ended()
    return add_to_records(records, batch.items(), uris=uris_of(batch), batch=batch.id)
