import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pianoprint.errors import InputError
from pianoprint.io.tables import TableWriter, parse_seconds, read_table

COLUMNS = {"path": ["path", "file name"], "performer": ["performer", "pianist"], "start": ["start"]}
CLEAN = 'id,path,performer,start\n007,a.mid,"Previn, André",1.5\n'


def read(data):
    return read_table(data, source="t.csv", columns=COLUMNS, required=["path", "performer"])


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(
            text.encode()
            for text in (
                CLEAN.replace("\n", "\r"),
                CLEAN.replace("\n", "\r\n\r\n"),
                "Tapes, by pianist\n,,,\n" + CLEAN + ",,,\n",
                "id;File_Name;PIANIST;Start (s)\n007;a.mid;Previn, André;1,5",
                "id\tpath\tperformer\tstart\t\n007\ta.mid\tPrevin, André\t0:01.5\t\n",
                "sep=~\nid~path~performer~start\n007~a.mid~Previn, André~1.5\n",
                'id, path, performer, start\n007, a.mid , "Previn, André" , 1.5 s,\n',
                CLEAN + "id,path,performer,start\n",
            )
        ),
    ],
)
def test_every_way_of_saving_reads_the_same(data):
    table = read(data)
    (row,) = table.rows
    assert (row.named["path"], row.named["performer"]) == ("a.mid", "Previn, André")
    assert table.seconds(row, "start") == 1.5
    assert table.others(row) == (("id", "007"),)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a.mid,Bill Evans\n", "no header row"),
        (b"", "no header row"),
        (b"path,performer\na.mid,Evans, Bill\n", "line 2: 3 cells under 2 headings"),
        (b'path,performer\na.mid,"Evans\nb.mid,Tatum\n', "line 2: a quotation mark"),
        (b"PK\x03\x04....", "Save it as CSV"),
    ],
)
def test_what_cannot_be_read_is_named(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("0,125", 0.125), ("1:30", 90), ("75:00", 4500), ("1:02:03,5", 3723.5), ("1.234,5", 1234.5)],
)
def test_times(text, seconds):
    assert parse_seconds(text) == seconds


@pytest.mark.parametrize("text", ["1,234", "1:75", "-3", "inf", "soon"])
def test_a_doubtful_time_is_refused_with_its_line(text):
    table = read(f"path;performer;Start\na.mid;A;{text}\n".encode())
    with pytest.raises(InputError, match=f'line 2, "Start": "{text}"'):
        table.seconds(table.rows[0], "start")


def test_no_cell_can_run_as_a_formula():
    out = io.StringIO()
    TableWriter(out, ["=1+1", " @SUM(A1)", "\t+1", "a;=1", "-cmd"]).write(["007", "-5", -0.5, "a-b", None])
    assert list(csv.reader(io.StringIO(out.getvalue()))) == [
        ["'=1+1", "' @SUM(A1)", "'\t'+1", "a;'=1", "'-cmd"],
        ["007", "-5", "-0.5", "a-b", ""],
    ]


@given(st.lists(st.text('a0é,;|"\r\n ', max_size=8).map(lambda text: "0" + text), min_size=3, max_size=3))
def test_cells_survive_the_round_trip(cells):
    out = io.StringIO()
    TableWriter(out, ["mine", "path", "performer"]).write(cells)
    assert list(read(out.getvalue().encode()).rows[0].cells) == cells


@given(st.binary(max_size=60))
def test_any_bytes_give_a_table_or_a_message(tail):
    try:
        table = read(b"path,performer\n" + tail)
    except InputError as error:
        assert str(error).startswith("t.csv")
    else:
        assert all(len(row.cells) == 2 for row in table.rows)
