"""Linked Art 1.0: each performance is an Activity, and each opinion of who played an AttributeAssignment."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from pianoprint.catalogue.credit import Credit, software, stable_id, timestamp
from pianoprint.names import name_key

Node = dict[str, Any]

CONTEXT = "https://linked.art/ns/v1/linked-art.json"
POSSIBLY_BY = {"id": "http://vocab.getty.edu/aat/300404272", "type": "Type", "_label": "possibly by"}


def write_linked_art(rows: Iterable[Credit]) -> Iterator[bytes]:
    """A JSON array of records, one a line, each whole in itself."""
    yield b"["
    for place, row in enumerate(rows):
        yield (b",\n" if place else b"\n") + record(row)
    yield b"\n]\n"


def record(row: Credit) -> bytes:
    item, decision = row.item, row.item.decision
    names: list[Node] = [{"type": "Name", "content": row.title}]
    for label, text in (("Local identifier", row.identifier), ("File name", row.file)):
        if text:
            names.append({"type": "Identifier", "_label": label, "content": text})
    notes = [f"Performer as catalogued: {row.catalogued}"] if row.catalogued else []
    performance: Node = {"@context": CONTEXT, "id": row.key.urn, "type": "Activity", "_label": row.title}
    players = [
        _actor("Group" if one.heading.ensemble else "Person", one.name, one.uri) for one in row.performers
    ]
    opinions = []
    if item.attribution and players and (not decision or decision.action == "accepted"):
        # The schema lets only a Person or a Group carry out an activity.
        machine = _actor("Group", software(item.attribution))
        suggestion = _assignment(players, machine, item.attributed, row.machine_note)
        opinions.append(suggestion | {"classified_as": [POSSIBLY_BY]})
    else:
        notes.append(row.machine_note)
    if decision and players:
        reviewer = _actor("Person", decision.reviewer, stable_id(f"reviewer {decision.reviewer}").urn)
        opinions.append(_assignment(players, reviewer, decision.time, row.review_note))
    elif decision:
        notes.append(row.review_note)
    said = {
        "identified_by": names,
        "referred_to_by": list(map(_statement, notes)),
        "carried_out_by": players if decision else [],  # only a person's word makes it a fact
        "attributed_by": opinions,
    }
    return json.dumps(performance | {key: nodes for key, nodes in said.items() if nodes}).encode()


def _assignment(players: list[Node], by: Node, time: datetime | None, note: str) -> Node:
    assignment: Node = {
        "type": "AttributeAssignment",
        "assigned_property": "carried_out_by",
        "assigned": players,
        "carried_out_by": [by],
        "referred_to_by": [_statement(note)],
    }
    if time:
        when = timestamp(time)
        assignment["timespan"] = {"type": "TimeSpan", "begin_of_the_begin": when, "end_of_the_end": when}
    return assignment


def _actor(kind: str, name: str, uri: str | None = None) -> Node:
    return {"id": uri or stable_id(name_key(name)).urn, "type": kind, "_label": name}


def _statement(text: str) -> Node:
    return {"type": "LinguisticObject", "content": text}
