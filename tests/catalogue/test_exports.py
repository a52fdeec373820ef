import csv
import io
import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pymarc
import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator
from lxml import etree
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from pianoprint import attribute
from pianoprint.attribution.answer import Attribution
from pianoprint.catalogue.exports import export, export_one
from pianoprint.catalogue.identifiers import performer_uris, read_uris, store_uris
from pianoprint.catalogue.item import Decision
from pianoprint.catalogue.marc_adding import add_to_records
from pianoprint.catalogue.matching import match_files
from pianoprint.catalogue.sheet import read_sheet
from pianoprint.errors import InputError
from pianoprint.store.registry import Registry as Models
from pianoprint_services.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples/blues.mid"
WHEN = datetime(2026, 3, 4, 5, 6, tzinfo=UTC)
TATUM = "https://example.org/tatum"
URIS = {"TATUM, Art": TATUM}
CATALOGUE = (
    "Title,ID,File,Performer,Notes\r\n"
    'Café <1> & \x0b,007,a.mid,,"two\nlines"\r\n'
    "B,008,b.mid,, spaced \r\n"
    "C,009,c.mid,,-\r\n"
    "D,010,d.mid,Bill Evans,\r\n"
    "E,011,=e.mid,,=1+1\r\n"
    "F,012,gone.mid,,\r\n"
)
FILES = ["a.mid", "b.mid", "c.mid", "d.mid", "=e.mid", "bad.mid"]
HERS = """<?xml version="1.0" encoding="{}"?>
<m:collection xmlns:m="http://www.loc.gov/MARC21/slim">
 <m:record>
  <m:leader>00000njm a2200000   4500</m:leader>
  <m:controlfield tag='001'>007</m:controlfield>
  <m:datafield tag="245" ind1="0" ind2="0"><m:subfield code="8">1\\c</m:subfield></m:datafield><!-- é -->
  <m:datafield tag="999" ind1="0" ind2="0"><m:subfield code="8">2.1\\x</m:subfield></m:datafield>
 </m:record>
 <m:record><m:datafield tag="035" ind1=" " ind2=" "><m:subfield code="a">(X)008</m:subfield></m:datafield>
 </m:record>
 <m:record><m:controlfield tag="001">009</m:controlfield></m:record>
 <m:record><m:datafield tag="856" ind1="4" ind2="0">
  <m:subfield code="u">https://example.org/audio/D.wav</m:subfield></m:datafield></m:record>
</m:collection>
"""


def answer(performer, number):
    return Attribution(
        performer=performer,
        confidence="high" if performer else "none",
        certainty=0.875,
        reasons=[],
        mixed=False,
        ranking=[{"performer": "Art Tatum", "probability": 0.9}],
        segments=[],
        model={"name": "jazz", "version": "abc123"},
        input={"sha256": f"{number}" * 64, "notes": 500, "seconds": 60},
        warnings=[],
    )


def decision(action, performer=None, **more):
    return Decision(action=action, performer=performer, reviewer="desk", time=WHEN, **more)


@pytest.fixture
def items():
    """Suggested, accepted, rejected, corrected, nobody, no file, and a bad file with no row."""
    rows = match_files(read_sheet(CATALOGUE.encode(), source="c.csv"), FILES)
    for item in rows[:5]:
        item.status, item.attributed = "attributed", WHEN
        item.attribution = answer("Art Tatum" if item.number < 5 else None, item.number)
    rows[1].decision = decision("accepted", "Art Tatum")
    rows[2].decision = decision("rejected")
    rows[3].decision = decision("corrected", "Tete Montoliú Jr.")
    rows[6].status, rows[6].error = "failed", "not MIDI"
    return rows


def written(items, format):
    return b"".join(export(items, format, header=CATALOGUE.split()[0].split(","), uris=URIS, title='"A" <b>'))


def csv_rows(items):
    return list(csv.DictReader(io.StringIO(written(items, "csv").decode("utf-8-sig"), newline="")))


def added(data, items):
    return b"".join(add_to_records(io.BytesIO(data), items, uris=URIS).content)


def valid_xml(data, schema):
    tree = etree.fromstring(data)
    etree.XMLSchema(etree.parse(schema)).assertValid(tree)
    return tree


def fields(record, tag):
    return [
        field.indicator1 + "".join(f"${c}{text}" for c, text in field.subfields)
        for field in record.get_fields(tag)
    ]


def test_csv_gives_her_cells_back_and_can_be_sent_again(items):
    data = written(items, "csv")
    assert data.startswith(b"\xef\xbb\xbf")
    table = list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    hers = list(csv.reader(io.StringIO(CATALOGUE.replace("=", "'="), newline="")))
    assert [row[:5] for row in table] == [*hers, [""] * 5]
    columns = {column[0].removeprefix("pianoprint_"): column[1:] for column in zip(*table, strict=True)}
    assert columns["performer"] == ("Art Tatum", "Art Tatum", "", "Tete Montoliú Jr.", "", "", "")
    assert columns["basis"] == ("machine", "reviewer", "reviewer", "reviewer", "machine", "", "")
    assert (columns["version"][0], columns["attributed"][0]) == ("abc123", "2026-03-04T05:06:00Z")
    again = read_sheet(data, source="c.csv")
    assert again.header == hers[0]
    assert [row.performer for row in again.rows] == [None, None, None, "Bill Evans", None, None]
    assert [item.file for item in match_files(again, FILES)] == [item.file for item in items]


def test_json_lines_are_those_of_the_command_line(items):
    lines = list(map(json.loads, written(items, "jsonl").splitlines()))
    assert [line["file"] for line in lines] == FILES
    assert lines[-1] == {"file": "bad.mid", "error": "not MIDI"}
    assert ("decision" in lines[0], lines[2]["decision"]["action"]) == (False, "rejected")
    items[0].listed = None
    assert json.loads(written(items[:1], "jsonl")) == {"file": "a.mid"} | items[0].attribution.model_dump()


def test_new_marc_records(items, reference):
    valid_xml(data := written(items, "marcxml"), reference / "schemas/MARC21slim.xsd")
    records = pymarc.parse_xml_to_array(io.BytesIO(data))
    assert [fields(record, "700") for record in records] == [
        [f"1$81\\p$aTatum, Art$jattributed to$eperformer$4prf$1{TATUM}"],
        [f"1$81\\p$aTatum, Art$eperformer$4prf$1{TATUM}"],
        [],
        ["1$81\\p$aMontoliú, Tete$cJr.$eperformer$4prf"],
        [],
        [],
    ]
    assert [record["883"].indicator1 for record in records[:5]] == list("01120")
    assert re.fullmatch(
        r"0\$81\\p\$a.*jazz, version abc123.*\$c0.875\$d20260304", fields(records[0], "883")[0]
    )
    assert "rejected by desk" in records[2]["883"]["a"]
    assert "Tatum" not in "".join(map(str, records[2:]))
    assert (records[0]["001"].data, len(records[0]["008"].data)) == ("007", 40)


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16"])
def test_her_records_only_gain_fields_and_only_once(items, encoding):
    hers = HERS.format(encoding)
    once = added(hers.encode(encoding), items)
    assert re.sub(r'(\n +)?<m:datafield tag="(700|883)".*?</m:datafield>', "", once.decode(encoding)) == hers
    assert added(once, items) == once
    records = pymarc.parse_xml_to_array(io.BytesIO(once))
    assert [[(f["8"], f["a"]) for f in record.get_fields("700")] for record in records] == [
        [("3\\p", "Tatum, Art")],
        [("1\\p", "Tatum, Art")],
        [],
        [("1\\p", "Montoliú, Tete")],
    ]
    assert [field.tag for field in records[0]] == ["001", "245", "700", "883", "999"]


def test_named_rows_that_find_no_record_are_reported(items):
    one = b'<record><controlfield tag="001">007</controlfield></record>'
    outcome = add_to_records(io.BytesIO(one), items, uris={})
    assert (outcome.matched, outcome.unplaced) == (1, [2, 4])


def test_an_earlier_suggestion_gives_way_only_while_it_is_ours(items):
    hers = HERS.format("utf-8").encode()
    once = added(hers, items[:1])
    adopted = once.replace(b'<m:subfield code="j">attributed to</m:subfield>', b"")
    assert added(adopted, items[:1]) == adopted
    items[0].decision = decision("rejected")
    assert (added(once, items[:1]), added(adopted, items[:1])) == (hers, adopted)
    items[0].attribution = answer("Art Tatum", 9)  # another track of the same record
    assert added(once, items[:1]) == once


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"00123njm  2200049", "cannot be read as XML"),
        (HERS.format("utf-8").encode()[:-20], "cannot be read as XML"),
        (b'<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "DOCTYPE"),
        (b"<mods/>", "no MARC records"),
        (b'<record><controlfield tag="001">7</controlfield></record>', "None of the 1 records"),
    ],
)
def test_bad_records_are_refused_before_anything_is_written(items, data, cause):
    with pytest.raises(InputError, match=cause):
        add_to_records(io.BytesIO(data), items, uris={})


def test_pbcore(items, reference):
    tree = valid_xml(written(items, "pbcore"), reference / "schemas/pbcore-2.1.xsd")
    named = list(tree.iter("{*}contributor"))
    assert [(name.text, name.get("ref")) for name in named] == [
        *[("Tatum, Art", TATUM)] * 2,
        ("Montoliú, Tete, Jr.", None),
    ]
    assert re.search("abc123.*2026-03-04.*0.875.*Not reviewed", named[0].get("annotation"))
    assert "accepted by desk" in named[1].get("annotation")


def test_linked_art(items, reference):
    schemas = {
        path.stem: json.loads(path.read_bytes()) for path in reference.glob("schemas/linked-art/*.json")
    }
    known = [(schemas[name]["$id"], DRAFT202012.create_resource(schemas[name])) for name in ("core", "event")]
    validator = Draft202012Validator(schemas["event"], registry=Registry().with_resources(known))
    records = json.loads(written(items, "linked-art"))
    for record in records:
        validator.validate(record)
    (suggestion,) = records[0]["attributed_by"]
    assert suggestion["classified_as"][0]["id"] == "http://vocab.getty.edu/aat/300404272"
    assert suggestion["assigned"][0]["id"] == TATUM
    assert "abc123" in suggestion["carried_out_by"][0]["_label"]
    assert ["carried_out_by" in record for record in records] == [False, True, False, True, False, False]
    assert "Tatum" not in json.dumps(records[2:])


@pytest.mark.parametrize("confidence", ["medium", "low"])
def test_a_weak_suggestion_is_only_in_the_ranking(items, confidence):
    items[0].attribution.confidence = confidence
    for format in ("marcxml", "pbcore", "linked-art"):
        assert b"Tatum" not in written(items[:1], format) + export_one(
            items[0].attribution, format, uris=URIS
        )
    assert added(HERS.format("utf-8").encode(), items[:1]) == HERS.format("utf-8").encode()
    row = csv_rows(items)[0]
    assert [row[f"pianoprint_{name}"] for name in ("performer", "uri", "performer_1")] == [
        "",
        "",
        "Art Tatum",
    ]


def test_a_shortlist_does_not_make_a_name_surer():
    everyone = attribute(EXAMPLE)
    for ranked in everyone.ranking[:2]:
        alone = attribute(EXAMPLE, candidates=[ranked.performer])
        assert (alone.ranking[0].probability, alone.certainty <= everyone.certainty) == (1, True)
        assert b'tag="700"' not in export_one(alone, "marcxml", uris={})


def test_a_share_of_a_shortlist_follows_the_fit_among_everyone(items):
    items[0].attribution.ranking[0].overall = 0.002
    cells = list(csv_rows(items)[0].values())
    assert cells[cells.index("0.002") - 1 :][:3] == ["Art Tatum", "0.002", "0.9"]


def test_each_performer_gets_a_field_of_the_right_kind(items, reference):
    authority = "http://id.loc.gov/authorities/names/n1"
    names = ["Art Tatum", "Toshiko Akiyoshi Trio", "Ralph Vaughan Williams", "Fred Van Hove", "Various"]
    performers = [{"name": "McCoy Tyner", "uri": authority}, *({"name": name} for name in names)]
    row = items[3]
    row.decision = decision("kept", performers=performers)
    row.listed.cells[0], row.listed.performer = "The Man I Love", "Van Hove, Fred; McCoy Tyner"
    row.listed.uri = "https://example.org/one-of-the-two"
    valid_xml(data := written([row], "marcxml"), reference / "schemas/MARC21slim.xsd")
    (record,) = pymarc.parse_xml_to_array(io.BytesIO(data))
    assert fields(record, "700") + fields(record, "710") == [
        f"1$81\\p$aTyner, McCoy$eperformer$4prf$0{authority}",
        f"1$82\\p$aTatum, Art$eperformer$4prf$1{TATUM}",
        "0$84\\p$aRalph Vaughan Williams$eperformer$4prf",
        "1$85\\p$aVan Hove, Fred$eperformer$4prf",
        "2$83\\p$aToshiko Akiyoshi Trio$eperformer$4prf",
    ]
    assert [(f.indicator1, "label kept by desk" in f["a"]) for f in record.get_fields("883")] == [
        ("2", True)
    ] * 5
    assert record["245"].indicator2 == "4"
    tree = valid_xml(written([row], "pbcore"), reference / "schemas/pbcore-2.1.xsd")
    assert [name.text for name in tree.iter("{*}contributor")][:3] == ["Tyner, McCoy", "Tatum, Art", names[1]]
    players = json.loads(written([row], "linked-art"))[0]["carried_out_by"]
    assert [player["type"] for player in players] == ["Person", "Person", "Group", "Person", "Person"]
    assert csv_rows([row])[0]["pianoprint_uri"].split(";")[:2] == [authority, f" {TATUM}"]


def test_a_rejection_says_who_was_rejected(items):
    items[2].decision = decision("rejected", rejected="Art Tatum")
    for format in ("marcxml", "pbcore", "linked-art"):
        assert b"Suggestion of Art Tatum rejected by desk" in written(items[2:3], format)
    row = csv_rows(items)[2]
    assert (row["pianoprint_rejected"], row["pianoprint_performer"]) == ("Art Tatum", "")


def test_an_answer_is_written_as_it_is_though_its_model_has_gone(server):
    for model in ("jazz", "default"):
        sent = answer("Art Tatum", 1).model_dump() | {"model": {"name": model, "version": "abc123"}}
        response = server.http.post("/v1/records?format=marcxml&identifier=007", json=sent)
        (record,) = pymarc.parse_xml_to_array(io.BytesIO(response.content))
        assert (record["001"].data, record["700"]["a"]) == ("007", "Tatum, Art")
        assert f"model {model}, version abc123" in record["883"]["a"]
    sent["model"]["name"] = "jazz"
    assert (
        server.http.post("/v1/records?format=csv", json=sent, headers={"Authorization": ""}).status_code
        == 401
    )
    assert server.http.post("/v1/records?format=csv", json={"performer": "X"}).is_client_error


def test_her_ids_go_before_the_models(tmp_path):
    model = Models(tmp_path).load("default")
    assert performer_uris(model.folder, tmp_path)["Art Tatum"].startswith("https://musicbrainz.org/artist/")
    store_uris(tmp_path, read_uris(f"Name;URI\ntatum, art;{TATUM}\nNobody;".encode(), source="ids.csv"))
    assert performer_uris(model.folder, tmp_path)["Art Tatum"] == TATUM
    with pytest.raises(InputError, match='line 2: "see card" is not a URI'):
        read_uris(b"name,uri\nArt Tatum,see card", source="ids.csv")


def test_the_command_line_writes_records_and_keeps_ids(reference, tmp_path):
    def run(*arguments):
        return CliRunner(env={"PIANOPRINT_HOME": str(tmp_path)}).invoke(main, list(map(str, arguments)))

    (ids := tmp_path / "ids.csv").write_text(f"name,uri\nArt Tatum,{TATUM}")
    assert run("models", "ids", ids).exit_code == 0
    assert json.loads(run("models", "ids", "--format", "json").stdout) == {
        "performer": "Art Tatum",
        "uri": TATUM,
    }
    result = run("attribute", EXAMPLE, ids, "--format", "pbcore")
    assert len(valid_xml(result.stdout_bytes, reference / "schemas/pbcore-2.1.xsd")) == 2
    assert result.exit_code == 1


def test_a_cached_attribution_is_exported_with_the_ids_of_the_moment(server, reference):
    def ask(midi, **query):
        return server.http.post("/v1/attributions", params=query, content=midi.read_bytes())

    midi, name = next(
        (midi, name)
        for midi in sorted(reference.glob("data/pijama/**/*.mid*"))[:20]
        if (said := ask(midi).json()).get("confidence") == "high" and (name := said["performer"])
    )
    assert "musicbrainz.org" in ask(midi, format="marcxml").text
    try:
        server.http.put("/v1/performer-ids", content=f"name,uri\n{name},{TATUM}").raise_for_status()
        assert server.http.get("/v1/performer-ids").json()["performers"] == {name: TATUM}
        response = ask(midi, format="marcxml", identifier="007", file="é.mid")
        opinion = ask(midi, format="linked-art").json()["attributed_by"][0]
    finally:
        server.http.put("/v1/performer-ids", content="name,uri").raise_for_status()
    valid_xml(response.content, reference / "schemas/MARC21slim.xsd")
    (record,) = pymarc.parse_xml_to_array(io.BytesIO(response.content))
    assert (response.headers["X-Cache"], record["700"]["1"], record["001"].data) == ("hit", TATUM, "007")
    assert opinion["assigned"][0]["id"] == TATUM
    assert next(csv.DictReader(io.StringIO(ask(midi, format="csv").text)))["pianoprint_performer"] == name


def test_a_stored_row_with_another_folders_file_names_nobody(items):
    row = items[0]
    row.listed.file, row.file = "Tape 12/01.wav", "Tape 12/01.mid"
    assert b"Tatum, Art" in written([row], "marcxml")
    row.file = "Tape 11/01.mid"
    assert b"Tatum" not in written([row], "marcxml")
    assert b"lies in another folder" in written([row], "marcxml")


def test_a_real_librarys_record_is_found_by_its_call_number(items, reference):
    row = items[0]
    row.listed.identifier = "Condon Roll 115"
    data = added((reference / "data/rolls/records.xml").read_bytes(), [row])
    records = pymarc.parse_xml_to_array(io.BytesIO(data))
    assert [record["001"].data for record in records if record.get_fields("883")] == ["a10763719"]
