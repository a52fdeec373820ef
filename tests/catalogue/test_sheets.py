import unicodedata
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pianoprint.catalogue.matching import match_files
from pianoprint.catalogue.sheet import Headings, read_sheet
from pianoprint.corpus import read_corpus
from pianoprint.errors import InputError, LimitError
from pianoprint.names import split_names

CLEAN = 'ID,File,Performer,Start\n007,a.mid,"Montoliú, Tete",1:30\n008,b.mid,Art Tatum,\n'
SEMICOLONS = "ID;File;Performer;Start\n007;a.mid;Montoliú, Tete;90,0\n008;b.mid;Art Tatum;\n"
SAVINGS = [
    CLEAN.encode(),
    CLEAN.encode("utf-8-sig"),
    CLEAN.encode("cp1252"),
    CLEAN.replace("\n", "\r\n").encode(),
    CLEAN.replace("\n", "\r").encode(),
    CLEAN.replace("\n", "\n,,,\n\n").encode(),
    CLEAN.replace("ID,File,Performer,Start", "id,FILE NAME,pianist,Start time (s)").encode(),
    b"MIDI,,,\nSaved in 2026\n\n" + CLEAN.encode(),
    'ID, File, Performer, Start\n007, a.mid, "Montoliú, Tete", 90\n008, b.mid, Art Tatum, \n'.encode(),
    CLEAN.replace("1:30", "\uff11\uff1a\uff13\uff10").encode(),
    SEMICOLONS.encode(),
    b"sep=;\n" + SEMICOLONS.encode(),
    SEMICOLONS.replace(";", "\t").encode("utf-16"),
]


def sheet(text, **headings):
    return read_sheet(text.encode(), source="c.csv", headings=Headings(**headings))


def matched(names, files):
    items = match_files(sheet("id\tfile\n" + "".join(f"1\t{name}\n" for name in names)), files)
    return [item.file or item.status for item in items if item.listed]


@pytest.mark.parametrize("data", SAVINGS)
def test_every_saving_of_a_catalogue_or_corpus_reads_the_same(data, tmp_path):
    rows = read_sheet(data, source="c.csv").rows
    expected = [("a.mid", "Montoliú, Tete", 90), ("b.mid", "Art Tatum", None)]
    assert [(row.file, row.performer, row.start) for row in rows] == expected
    assert [row.identifier for row in rows] == ["007", "008"]
    (tmp_path / "corpus.csv").write_bytes(data)
    entries = read_corpus(tmp_path / "corpus.csv")
    assert [(entry.path.name, entry.performer, entry.start) for entry in entries] == expected


@pytest.mark.parametrize(
    "header",
    [
        "dcterms:identifier,file,bibo:performer,dcterms:creator",
        "Dublin Core:Identifier,File,Dublin Core:Contributor,Dublin Core:Creator",
        "dc.identifier[en],filename,dc.contributor[en_US],notes",
        "identifier,digitalObjectPath,eventActors,legacyId",
        "component_id,digital_object_link,people_agent_header_1,ref_id",
    ],
)
def test_cataloguing_systems_headings(header):
    row = sheet(f"{header}\n007,a.mid,Art Tatum,other").rows[0]
    assert (row.identifier, row.file, row.performer) == ("007", "a.mid", "Art Tatum")


def test_archivesspace_dates_are_not_times():
    read = sheet("file,begin,end,date_type\na.mid,1957-01-02,1958-03-04,inclusive")
    assert (read.rows[0].end, read.faults) == (None, {})


def test_columns_that_the_user_names():
    text = "#,Datei,file,Pianist\n01,a.mid,drawer 4,Art Tatum|Bill Evans"
    row = sheet(text, file="datei", identifier="#", shortlist="Pianist").rows[0]
    assert (row.identifier, row.file, row.performer) == ("01", "a.mid", None)
    assert row.shortlist == ["Art Tatum", "Bill Evans"]
    with pytest.raises(InputError, match=r'no column "Wer" for the performer.*"Datei"'):
        sheet(text, performer="Wer")


def test_saved_guesses_are_not_present_attributions():
    assert sheet("file,performer,probability_1\na.mid,Art Tatum,0.9").rows[0].performer is None


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Evans, Bill", ["Evans, Bill"]),
        ("Van Eps, George", ["Van Eps, George"]),
        ("Bill Evans, Art Tatum", ["Bill Evans", "Art Tatum"]),
        ("Evans, Bill, 1929-1980, Tatum, Art", ["Evans, Bill, 1929-1980", "Tatum, Art"]),
        ("Evans, Bill | Tatum, Art;", ["Evans, Bill", "Tatum, Art"]),
        ("Bill Evans / Art Tatum or Drew, Kenny, Jr.", ["Bill Evans", "Art Tatum", "Drew, Kenny, Jr."]),
        ("Bill Evans\nArt Tatum", ["Bill Evans", "Art Tatum"]),
    ],
)
def test_shortlists(cell, names):
    assert split_names(cell) == names


@pytest.mark.parametrize(
    "name",
    [
        "tapes/Box 1/Été.mid",
        "BOX 1/ÉTÉ.MID",
        unicodedata.normalize("NFD", "Été.mid"),
        r"D:\Transfers\Box 1\Été.mid",
        "/mnt/Box 1/masters/Été.wav",
        "./Box 1 / Été .mid ",
        "Été",
        "file:///x/Box%201/%C3%89t%C3%A9.flac",
    ],
)
def test_a_file_is_found_as_archivists_write_it(name):
    assert matched([name], ["tapes/Box 1/Été.mid", "tapes/Box 2/Ete.mid"]) == ["tapes/Box 1/Été.mid"]


def test_a_row_never_gets_another_folders_file():
    assert matched(["b/x.mid"], ["a/x.mid", "b/y.mid"]) == ["no-file"]
    assert matched(["a/x.mid", "b/x.mid"], ["a/x.mid"]) == ["a/x.mid", "no-file"]
    assert matched(["x.mid", "b/x.mid"], ["x.mid"]) == ["x.mid", "no-file"]
    assert matched(["a/y.mid", "b/x.mid"], ["a/y.mid", "x.mid"]) == ["a/y.mid", "no-file"]
    assert matched(["a/x.mid", "b/x.mid"], ["x.mid"]) == ["failed", "failed"]
    assert matched(["x.mid", "X.mid", "a/x"], ["X.mid", "x.mid", "a/x.mid"]) == ["x.mid", "X.mid", "a/x.mid"]


def test_each_fault_stays_in_its_row():
    text = "file,start,end\nx.mid,,\ny.mid,soon,\ny.mid,5,9\ny.mid,9,5\ngone.mid,,"
    items = match_files(sheet(text), ["a/x.mid", "b/x.mid", "y.mid"])
    assert [item.status for item in items] == [
        *("failed", "failed", "waiting", "failed", "no-file", "waiting", "waiting")
    ]
    assert '"a/x.mid" or "b/x.mid"' in items[0].error
    assert 'line 3, "start": "soon" is not a time' in items[1].error


@given(
    st.lists(st.text("aA./\\ é", max_size=6)),
    st.sets(st.sampled_from(["a.mid", "A.mid", "a/a.mid", "é/a.mid", "é.mid"])),
)
def test_no_row_or_file_is_lost(names, files):
    items = match_files(sheet("id,file\n" + "".join(f"1,{name}\n" for name in names)), sorted(files))
    assert [item.number for item in items] == list(range(1, len(items) + 1))
    assert sum(item.listed is not None for item in items) == len(names)
    assert {item.file for item in items} - {None} == files


@pytest.mark.parametrize(
    "cell", ["Pianist unknown", "[unidentified pianist]", "unbekannt", "N.N.", "?", "Various"]
)
def test_a_label_that_names_nobody_is_no_label(cell):
    assert sheet(f"file,performer\na.mid,{cell}\n").rows[0].performer is None


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("Tape 12/01.wav", ["Tape 11/01.mid"]),
        ("Tape 12/01.mid", ["all/Tape 11/01.mid", "all/Tape 13/02.mid"]),
        ("Tape 12/audio/01.wav", ["Tape 11/midi/01.mid"]),
        ("Tape 12/01.wav", ["01.mid", "Tape 12/02.mid"]),
        ("https://example.org/interview-4/01.wav", ["Tape 13/01.mid"]),
        (r"D:\Box 2\Side A\01.wav", ["Box 1/Side A/01.mid"]),
        ("Evans/Side A/01.wav", ["Monk/Side A/01.mid"]),
    ],
)
def test_a_folder_that_conflicts_places_nothing_and_says_so(name, files):
    row, *rest = match_files(sheet(f"id,file\n1,{name}\n"), files)
    assert (row.status, row.file) == ("no-file", None)
    assert f'"{files[0]}" lies in another folder' in row.error
    assert [item.file for item in rest] == files


def test_folders_that_only_tell_the_format_do_not_conflict():
    files = ["midi/Tape 1/01.mid", "midi/Tape 2/01.mid"]
    assert matched(["Masters/Tape 2/01.wav", "Tape 1/audio/01.wav"], files) == files[::-1]
    assert matched(["01.wav"], ["midi/01.mid", "Tape 2/01.mid"]) == ["failed"]


def test_a_corpus_row_never_gets_another_folders_file(tmp_path):
    with ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("Tape 11/01.mid", b"")
        archive.writestr("Tape 11/c.csv", "file,pianist\n/x/Tape 12/01.mid,Ann\n/x/Tape 11/01.mid,Bo\n")
    wrong, right = (entry.zipped[0] for entry in read_corpus(tmp_path / "c.zip"))
    assert "lies in another folder" in str(wrong.error)
    assert right.member.filename == "Tape 11/01.mid"


def test_empty_columns_at_the_end_are_dropped_and_unheaded_cells_are_kept():
    read = sheet("file" + "," * 16_383 + "\n" + "a.mid\n" * 20_000 + "b.mid,,note\n")
    assert (read.header, len(read.rows)) == (["file", "", ""], 20_001)
    assert (read.rows[0].cells, read.rows[-1].cells) == (["a.mid", "", ""], ["b.mid", "", "note"])


@pytest.mark.parametrize(
    ("header", "row", "rows", "told"),
    [
        ("file,id", "a,1\n", 100_001, "100,000 rows"),
        ("file" + "," * 16_383 + "note", "a\n", 200, "2,000,000 cells"),
        ("file,id", ",", 20_000, "16,384 columns"),
        ("file,id", '"\n",', 300_000, "characters in a row"),
    ],
    ids=["long", "wide", "columns", "row"],
)
def test_a_table_too_large_to_hold_is_refused(header, row, rows, told):
    with pytest.raises(LimitError, match=told):
        sheet(f"{header}\n{row * rows}")
