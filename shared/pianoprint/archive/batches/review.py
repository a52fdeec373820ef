"""A reviewer's decisions and notes. Each is kept with its time and name, and none is made on a stale view."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, select

from pianoprint.archive.batches.audit import known_in, label_of
from pianoprint.archive.batches.batch import Ruling
from pianoprint.archive.batches.schema import decisions, rows
from pianoprint.archive.batches.store import REVIEWED_ROWS, StoredBatch, item_of, name_the_rejected
from pianoprint.catalogue.identifiers import as_uri
from pianoprint.catalogue.item import Decision, Item, NamedPerformer, Turn
from pianoprint.errors import ConflictError, InputError
from pianoprint.names import find_performer, name_key, names_in, player_of

LONGEST_NAME, LONGEST_URI = 300, 2000


def decide(batch: StoredBatch, number: int, ruling: Ruling, reviewer: str) -> Item:
    """Replace the row's decision or, with no action, only its note. What was before stays in its history."""
    item, known, now = batch.item(number), list(batch.performers), datetime.now(UTC)
    named = _named(ruling, known)
    if ruling.action is None:
        if named or ruling.uri or ruling.note is None:
            raise _refusal("This has no action. Give one, or send a note alone.")
        turn = Turn(action="noted", note=ruling.note, reviewer=reviewer, time=now)
        return _record(batch, number, turn, ruling.revision)
    decision = Decision(
        action=ruling.action,
        performers=_with_uri(_performers(item, ruling.action, named, known), ruling.uri),
        rejected=_suggestion(item) if ruling.action == "rejected" else None,
        note=item.note if ruling.note is None and not item.decision else ruling.note or "",
        reviewer=reviewer,
        time=now,
    )
    return _record(batch, number, decision, ruling.revision)


def withdraw(batch: StoredBatch, number: int, reviewer: str, *, revision: int | None = None) -> Item:
    if (item := batch.item(number)).decision is None:
        return item
    turn = Turn(action="withdrawn", reviewer=reviewer, time=datetime.now(UTC))
    return _record(batch, number, turn, revision)


def history(batch: StoredBatch, number: int) -> list[Turn]:
    """Every decision and note on a row, the oldest first."""
    item = batch.item(number)
    with batch.database.transaction() as (connection, _):
        turns = _turns(connection, batch.id, number)
    for turn in turns:
        name_the_rejected(turn, item)
    return turns


def told(turn: Turn) -> str:
    """Who did what, as a clause."""
    did = {
        "accepted": f"accepted {turn.performer}",
        "corrected": f"corrected it to {turn.performer}",
        "kept": f"kept {turn.performer}",
        "rejected": f"rejected {turn.rejected or 'the suggestion'}",
        "withdrawn": "withdrew the decision",
        "noted": "wrote a note",
    }
    return f"{turn.reviewer} {did[turn.action]}"


def _named(ruling: Ruling, known: Sequence[str]) -> list[NamedPerformer]:
    """The performers that the reviewer gave, once each, in the model's spelling where it has one."""
    if ruling.performers and (ruling.performer or ruling.uri):
        raise _refusal("This has `performers`, and `performer` or `uri` too. Give one or the other.")
    found: dict[str, NamedPerformer] = {}
    for given in ruling.performers or [NamedPerformer(name=ruling.performer or "")]:
        text = " ".join(given.name.split())
        if not text.isprintable() or len(text) > LONGEST_NAME:
            raise _refusal(f"{text!r:.100} holds a control character or is too long. Type the name again.")
        names = _split(given.name, known)
        if names and ruling.performers and ";" not in text:
            names = [text]  # set apart by the caller, whatever commas it has
        for performer in _with_uri([NamedPerformer(name=_spelled(name, known)) for name in names], given.uri):
            found.setdefault(name_key(performer.name), performer)
    return list(found.values())


def _performers(
    item: Item, action: str, named: list[NamedPerformer], known: Sequence[str]
) -> list[NamedPerformer]:
    if action == "corrected":
        if not named:
            raise _refusal("A correction needs the performer. Give the name or, if it is unknown, reject.")
        return named
    if action == "kept":
        if named:
            raise _refusal("Keeping takes the names from the catalogue. Correct the row, to give a name.")
        return _labelled(item, known)
    if item.attribution is None:
        raise _refusal(
            f"Row {item.number} has no attribution to be {action}. Correct it, to name a performer."
        )
    suggested = _suggestion(item)
    if other := next((performer.name for performer in named if performer.name != suggested), None):
        advice = "Correct it, to give that name."
        raise _refusal(f'The model does not suggest "{other}" for row {item.number}. {advice}')
    if action == "rejected":
        return []
    if suggested is None:
        keep = f', or keep "{label}"' if (label := label_of(item)) else ""
        raise _refusal(
            f"The model names nobody for row {item.number}. Correct it, to name a performer{keep}."
        )
    return named or [NamedPerformer(name=suggested)]


def _suggestion(item: Item) -> str | None:
    agreed = item.audit.performer if item.audit and item.audit.finding == "agrees" else None
    return (item.attribution.performer if item.attribution else None) or agreed


def _labelled(item: Item, known: Sequence[str]) -> list[NamedPerformer]:
    """Every name of the catalogue's label. An ensemble stays one, though the model may know its leader."""
    if not (item.listed and (names := _split(item.listed.performer or "", known))):
        raise _refusal(f"The catalogue names nobody in row {item.number}. Correct it, to name a performer.")
    spelled = (name if player_of(name) != name else [*known_in(name, known), name][0] for name in names)
    uri = item.listed.uri if len(names) == 1 else None
    return [NamedPerformer(name=name, uri=uri) for name in dict.fromkeys(spelled)]


def _split(text: str, known: Sequence[str]) -> list[str]:
    """A name that the model knows is one name, even with "&" in it."""
    return names_in(text) if find_performer(text, known) is None else [text]


def _spelled(name: str, known: Sequence[str]) -> str:
    place = find_performer(name, known)
    return name if place is None else known[place]


def _with_uri(performers: list[NamedPerformer], text: str | None) -> list[NamedPerformer]:
    if not text:
        return performers
    if len(performers) != 1:
        why = "cannot identify several performers" if performers else "belongs to no performer here"
        raise _refusal(f'"{text[:100]}" {why}. Give each URI with one name, or leave it out.')
    if len(text) > LONGEST_URI or not (uri := as_uri(text)):
        raise _refusal(f'"{text[:100]}" is not a URI or a MusicBrainz id. Correct it, or leave it out.')
    return [NamedPerformer(name=performers[0].name, uri=uri)]


def _refusal(message: str) -> InputError:
    return InputError(message, "bad-decision")


def _turns(connection: Connection, batch: str, number: int) -> list[Turn]:
    query = select(decisions.c.entry).filter_by(batch=batch, number=number).order_by(decisions.c.turn)
    return list(map(Turn.model_validate_json, connection.scalars(query)))


def _record(batch: StoredBatch, number: int, turn: Turn, seen: int | None) -> Item:
    """`seen` is the revision that the reviewer had in view, if she says."""
    which = {"batch": batch.id, "number": number}
    change = rows.update().filter_by(**which)
    with batch.database.transaction() as (connection, _):
        # This locks the row, so that what is read next still holds when the turn is written.
        if connection.execute(change.values(decision=rows.c.decision)).rowcount:
            item = item_of(connection.execute(REVIEWED_ROWS.filter_by(**which)).one())
            if seen not in (None, item.revision):
                raise _stale(item, _turns(connection, batch.id, number)[seen:])
            decision = turn if isinstance(turn, Decision) else None
            if turn.action == "noted" and item.decision:
                decision = item.decision.model_copy(update={"note": turn.note})
            connection.execute(change.values(decision=decision and decision.model_dump_json()))
            entry = {"turn": item.revision + 1, "entry": turn.model_dump_json()}
            connection.execute(decisions.insert().values(which | entry))
    return batch.item(number)


def _stale(item: Item, missed: Sequence[Turn]) -> ConflictError:
    since = ", then ".join(map(told, missed[-3:])) or f"it is at revision {item.revision}"
    advice = "Your change was not stored. Look at the row as it is now, and try again if you still mean it."
    return ConflictError(f"Row {item.number} has changed since you opened it: {since}. {advice}", "stale")
