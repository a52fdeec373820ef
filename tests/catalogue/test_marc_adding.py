"""Which of her records a row goes to, and what adding again takes back."""

import io
import json
import re
from datetime import UTC, datetime

import pymarc
import pytest

from pianoprint.attribution.answer import Attribution
from pianoprint.catalogue.exports import export
from pianoprint.catalogue.item import Decision, Item, Listed
from pianoprint.catalogue.marc_adding import add_to_records
from pianoprint.errors import InputError

WHEN = datetime(2026, 3, 4, tzinfo=UTC)
MONK = "Monk, Thelonious"
NOTE = (
    "pianoprint, file 111111111111: Performer suggested by machine (pianoprint, model jazz, version abc123) "
    "on 2026-03-04: confidence high, certainty 0.875."
)
# As 0.2.0 wrote them.
OLD_SUGGESTION = (
    f"700 1_ $81\\p$a{MONK}$jattributed to$eperformer$4prf",
    f"883 0_ $81\\p$a{NOTE} Not reviewed.$c0.875$d20260304",
)
OLD_CORRECTION = (
    "700 1_ $81\\p$aArriale, McCoy Tyner; Lynne$eperformer$4prf",
    f"883 2_ $81\\p$a{NOTE} Suggestion corrected by desk on 2026-03-04.$d20260304",
)


def row(identifier="7", file="Tape 13/02.mid", number=1, decided=None, confidence="high"):
    answer = Attribution(
        performer="Thelonious Monk",
        confidence=confidence,
        certainty=0.875,
        reasons=[],
        mixed=False,
        ranking=[],
        segments=[],
        model={"name": "jazz", "version": "abc123"},
        input={"sha256": f"{number}" * 64, "notes": 500, "seconds": 60},
        warnings=[],
    )
    return Item(
        number=number,
        status="attributed",
        file=file,
        listed=Listed(line=2, cells=[], file=file, identifier=identifier),
        attribution=answer,
        attributed=WHEN,
        decision=decided and Decision(action="corrected", performer=decided, reviewer="desk", time=WHEN),
    )


def marc(*records):
    """Each record is a list of lines, as "001 7" or "852 __ $j7"."""

    def field(line):
        if line < "010":
            return f'<controlfield tag="{line[:3]}">{line[4:]}</controlfield>'
        subfields = re.sub(r"\$(.)([^$]*)", r'<subfield code="\1">\2</subfield>', line[7:])
        first, second = line[4:6].replace("_", " ")
        return f'<datafield tag="{line[:3]}" ind1="{first}" ind2="{second}">{subfields}</datafield>'

    inside = "".join(f"<record>{''.join(map(field, lines))}</record>" for lines in records)
    return f"<collection>{inside}</collection>".encode()


def add(data, *rows, batch="one"):
    outcome = add_to_records(io.BytesIO(data), rows, uris={}, batch=batch)
    return b"".join(outcome.content), outcome


def performers(data):
    return [
        [field["a"] for field in record.get_fields("700", "710") if "prf" in field.get_subfields("4")]
        for record in pymarc.parse_xml_to_array(io.BytesIO(data))
    ]


FILE = "856 40 $uhttps://example.org/Tape%2013/02.wav"
OTHER = ["001 other", "856 40 $uhttps://example.org/other.wav"]


@pytest.mark.parametrize(
    ("records", "why"),
    [
        ([["001 9", "856 40 $uhttps://example.org/interview-4/02.wav"]], "may be another folder's"),
        ([["001 7"], ["001 8", "852 __ $j7", FILE]], r"record 1 \(001 7\), but its file is in record 2"),
        ([["001 7"], ["001 8", FILE]], "but its file is in record 2"),
        ([["001 7"], ["001 8", "852 __ $j7"]], "several records"),
        ([["001 8", FILE], ["001 9", FILE]], "several records"),
        ([["001 7", "856 40 $fthird.mid"]], "another row's file"),
        ([["001 8", "852 __ $jthird", FILE]], "another row's identifier"),
    ],
)
def test_evidence_that_conflicts_places_nothing_and_says_so(records, why):
    rows = row(), row("other", "other.mid", 2), row("third", "third.mid", 3, confidence="low")
    data, outcome = add(marc(*records, OTHER), *rows)
    assert performers(data) == [*[[]] * len(records), [MONK]]
    assert outcome.unplaced == [1]
    assert re.search(why, json.loads(outcome.first_conflicts())["1"])


def test_a_track_number_alone_places_nothing():
    with pytest.raises(InputError, match=r"Row 1: .*another folder's"):
        add(marc(["856 40 $uhttps://example.org/interview-4/02.wav"]), row(None, "02.mid"))


@pytest.mark.parametrize(
    "records",
    [
        [["001 8", FILE], ["001 9", "856 40 $uhttps://example.org/interview-4/02.wav"]],
        [["028 00 $a7", FILE], ["028 00 $a7"]],
        [["001 7", FILE], ["001 8", FILE]],
        [["001 7", "856 40 $uhttps://example.org/master-1.wav"], ["001 8"]],
        [["856 __ $dTape 13$f02.wav"], ["856 42 $uhttps://example.org/Tape%2013/02"]],
    ],
)
def test_evidence_that_agrees_places_the_row(records):
    data, outcome = add(marc(*records), row())
    assert (performers(data), outcome.conflicts) == ([[MONK], []], {})


@pytest.mark.parametrize(
    ("lines", "gains"),
    [
        ([f"100 1_ $a{MONK},$4cmp"], True),
        ([f"100 1_ $a{MONK},$ecomposer."], True),
        ([f"100 1_ $a{MONK}.", "240 10 $aEpistrophy"], True),
        ([f"700 12 $a{MONK}.$tEpistrophy."], True),
        ([f"100 1_ $a{MONK},$d1917-1982,$ecomposer,$einstrumentalist."], False),
        ([f"700 1_ $a{MONK}."], False),
    ],
)
def test_a_composer_gains_his_credit_as_performer(lines, gains):
    assert performers(add(marc(["001 7", *lines]), row())[0]) == [[MONK] * gains]


@pytest.mark.parametrize("confidence", ["high", "low"])
def test_a_withdrawn_decision_leaves_no_trace(confidence):
    hers, undecided = marc(["001 7", "700 1_ $aRouse, Charlie$4prf"]), row(confidence=confidence)
    once, _ = add(hers, row(decided="Hank Jones; Bill Evans Trio", confidence=confidence))
    assert performers(once) == [["Rouse, Charlie", "Jones, Hank", "Bill Evans Trio"]]
    assert add(once, undecided)[0] == add(hers, undecided)[0]


def test_a_withdrawn_decision_goes_from_a_row_that_was_never_heard():
    unheard = {"attribution": None, "attributed": None, "status": "no-file", "file": None}
    once, _ = add(hers := marc(["001 7"]), row(decided="Hank Jones").model_copy(update=unheard))
    assert (performers(once), add(once, row().model_copy(update=unheard))[0]) == ([["Jones, Hank"]], hers)


def test_another_batchs_decision_gives_way_only_to_a_decision():
    once, _ = add(marc(["001 7"]), row(decided="Hank Jones"))
    assert add(once, row(), batch="two")[0] == once
    assert performers(add(once, row(decided="Bud Powell"), batch="two")[0]) == [["Powell, Bud"]]


def test_an_edited_field_stays_and_is_reported_but_punctuation_is_no_edit():
    once, _ = add(marc(["001 7"]), row(decided="Hank Jones"))
    data, outcome = add(edited := once.replace(b"Jones, Hank", b"Jones, Thad"), row())
    assert data == edited
    assert "a cataloguer has edited" in outcome.conflicts[1]
    assert performers(add(once.replace(b"Jones, Hank", b"Jones, Hank,"), row())[0]) == [[MONK]]


def test_a_record_of_ours_is_brought_up_to_date():
    ours = b"".join(export([row(confidence="low")], "marcxml", uris={}, batch="one"))
    assert b"Weak suggestion" in add(ours, row(confidence="low"))[0]
    data, _ = add(ours, row(decided="Hank Jones", confidence="low"))
    assert (performers(data), b'tag="500"' in data) == ([["Jones, Hank"]], False)


@pytest.mark.parametrize("old", [OLD_SUGGESTION, OLD_CORRECTION])
def test_what_the_last_release_wrote_is_taken_back(old):
    fresh, _ = add(marc(["001 7"], ["001 8"]), row())
    assert add(marc(["001 7", *old], ["001 8"]), row())[0] == fresh
    assert add(marc(["001 7"], ["001 8", *old]), row())[0] == fresh  # from a record that it had misplaced


def test_what_the_last_release_wrote_stays_once_edited_or_if_another_batch_decided_it():
    edited = marc(["001 7", OLD_SUGGESTION[0].replace(MONK, "Powell, Bud"), OLD_SUGGESTION[1]])
    later = row().model_copy(update={"attributed": WHEN.replace(year=2027)})
    assert add(edited, row())[0] == edited
    assert add(decided := marc(["001 7", *OLD_CORRECTION]), later)[0] == decided
