"""A corpus of the rows for which a reviewer has named one pianist."""

import csv
import io
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile

from pianoprint.archive.batches.audit import known_in, label_of
from pianoprint.archive.batches.batch import ReviewedCorpus
from pianoprint.archive.batches.results import uris_of
from pianoprint.archive.batches.store import StoredBatch, item_of
from pianoprint.catalogue.item import Decision, Item
from pianoprint.errors import InputError
from pianoprint.io import disk
from pianoprint.io.files import is_litter, is_midi
from pianoprint.io.stored_names import check_name
from pianoprint.names import name_key, names_in
from pianoprint.store.corpora import Corpora


def make_corpus(batch: StoredBatch, name: str, *, replace: bool = False) -> ReviewedCorpus:
    """Store those rows, with their spans, as a corpus that outlives the batch."""
    check_name(name, "corpus")
    home, written, left_out = batch.settings.home, dict[str, str](), list[int]()
    uris = {name_key(performer): uri for performer, uri in uris_of(batch).items()}
    # Never opened in a spreadsheet, so labels are not altered to keep them from running as formulas.
    writer = csv.writer(listing := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerow(("path", "performer", "title", "start", "end", "performer uri"))
    with disk.saving("the corpus"), disk.scratch(home / "batches") as scratch:
        with ZipFile(scratch / "corpus.zip", "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for row in batch.scan("decided"):
                item = item_of(row)
                decision, listed = item.decision, item.listed
                if not (decision and decision.performers and item.file and item.status == "attributed"):
                    continue
                if _has_several(item, decision):
                    left_out.append(item.number)
                    continue
                if item.file not in written:
                    written[item.file] = _safe_path(item.file, item.number)
                    archive.writestr(written[item.file], batch.midi(row))
                span = (listed.start, listed.end) if listed else (None, None)
                [named] = decision.performers
                # The Bill Evans Trio must not become a second pianist beside Bill Evans.
                pianist = [*known_in(named.name, list(batch.performers)), named.name][0]
                uri = (named.uri if pianist == named.name else None) or uris.get(name_key(pianist))
                writer.writerow((written[item.file], pianist, PurePosixPath(item.file).stem, *span, uri))
            archive.writestr("corpus.csv", listing.getvalue())
        if not written:
            message = "No attributed row of this batch is decided for one performer alone. Review some first."
            raise InputError(message, "empty-corpus")
        corpus = Corpora(home, batch.settings).put(name, scratch / "corpus.zip", replace=replace)
    return ReviewedCorpus(**dict(corpus), left_out=left_out)


def _has_several(item: Item, decision: Decision) -> bool:
    """Only a correction to one name says that nobody else plays."""
    if decision.action == "corrected":
        return len(decision.performers) > 1
    label = label_of(item) or ""
    shared = len(names_in(label)) > 1 and name_key(label) != name_key(decision.performers[0].name)
    return shared or bool(item.attribution and item.attribution.mixed)


def _safe_path(file: str, number: int) -> str:
    """A member's own path may lead anywhere, so only its name is kept, under the row's number."""
    name = PurePosixPath(file).name.strip()
    return f"{number}/{'_' * is_litter(name)}{name}{'' if is_midi(name) else '.mid'}"
