"""A batch from upload to export and corpus, on a real server and on the command line."""

import csv
import io
import json
import time

import pytest
from archives import take, zipped
from click.testing import CliRunner

from pianoprint import attribute
from pianoprint_services.cli import main


def finish(server, files, **query):
    response = server.http.post("/v1/batches", content=zipped(files), params=query)
    assert response.status_code == 202, response.text
    deadline = time.monotonic() + 120
    while not (job := server.http.get(response.headers["location"]).json())["ended"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert job["state"] == "succeeded", job
    return f"/v1/batches/{job['id']}"


def test_archive_is_audited_reviewed_exported_and_deleted(server, reference):
    with (reference / "data" / "recordings.csv").open(encoding="utf-8") as table:
        # Training recordings, since this tests the way through and not the model.
        rows = [r for r in csv.DictReader(table) if (r["performer"], r["split"]) == ("Art Tatum", "train")]
    a, b, c = ((reference / "data" / row["path"]).read_bytes() for row in rows[:3])
    catalogue = (
        "Tapes\nID;File;Pianist;Shortlist;Start;End\n001;a.mid;Tatum, Art, 1909-1956;;0:10;1:40\n"
        "002;b.mid;Keith Jarrett;Art Tatum|Zed Nobody;;\n003;lost.mid;;;;\n004;bad.mid;?;;;\n"
    )
    files = {"a.mid": a, "b.mid": b, "c.mid": c, "bad.mid": b"RIFF", "papers/list.csv": catalogue}
    http, url = server.http, finish(server, files, name="Tapes", top=2)

    counts = {sort: n for sort, n in http.get(url).json()["counts"].items() if n}
    assert counts == {"rows": 5, "attributed": 3} | dict.fromkeys(
        ("failed", "no_file", "no_row", "unlabelled", "agrees", "doubts"), 1
    )
    rows = http.get(f"{url}/rows").json()["rows"]
    assert [row["number"] for row in rows] == [2, 3, 4, 5, 1]
    assert rows[0]["audit"]["performer"] == "Keith Jarrett"
    assert [ranked["performer"] for ranked in rows[0]["attribution"]["ranking"]] == ["Art Tatum"]
    assert "Zed Nobody" in rows[0]["attribution"]["warnings"][-1]
    assert rows[4]["attribution"] == attribute(a, top=2, start=10, end=100).model_dump(mode="json")
    assert http.get(f"{url}/rows/5/midi").content == c
    lines = [json.loads(line) for line in http.get(f"{url}/results?format=jsonl").text.splitlines()]
    assert [line["file"] for line in lines] == ["a.mid", "b.mid", "bad.mid", "c.mid"]
    assert lines[3] == {"file": "c.mid"} | attribute(c, top=2).model_dump(mode="json")

    def rule(number, action, **said):
        return http.put(f"{url}/rows/{number}/decision", json={"action": action, **said})

    assert [rule(4, "accepted").status_code, rule(1, "corrected").status_code] == [422, 422]
    assert [rule(9**20, "rejected").status_code, http.get(f"{url}/rows/3/midi").status_code] == [404, 404]
    rejection = rule(2, "rejected", note="No").json()["decision"]
    assert (rejection["performer"], rejection["rejected"]) == (None, "Art Tatum")
    assert http.delete(f"{url}/rows/2/decision").json()["decision"] is None
    assert rule(2, "corrected", performer="TATUM, Art").json()["decision"]["performer"] == "Art Tatum"
    turns = http.get(f"{url}/rows/2/decisions").json()["decisions"]
    assert [turn["action"] for turn in turns] == ["rejected", "withdrawn", "corrected"]
    assert rule(1, "accepted").json()["decision"]["reviewer"] == turns[0]["reviewer"]
    rule(5, "rejected").raise_for_status()

    corpus = http.post(f"{url}/corpus", json={"name": "reviewed"}).raise_for_status().json()
    http.delete("/v1/corpora/reviewed").raise_for_status()
    notes = sum(row["attribution"]["input"]["notes"] for row in (rows[0], rows[4]))
    assert [(p["name"], p["recordings"], p["notes"]) for p in corpus["performers"]] == [
        ("Art Tatum", 2, notes)
    ]

    assert http.delete(f"{url}/files").status_code == 204
    assert http.get(f"{url}/rows/1/midi").json()["cause"] == "files-deleted"
    sheet = list(csv.reader(io.StringIO(http.get(f"{url}/results?format=csv").content.decode("utf-8-sig"))))
    assert [row[0] for row in sheet] == ["ID", "001", "002", "003", "004", ""]
    hers = '<record><controlfield tag="001">002</controlfield></record>'
    assert "Tatum, Art" in http.post(f"{url}/results?format=marcxml", content=hers).text
    assert http.post(f"{url}/results", content="<record").status_code == 422
    assert [http.delete(f"{url}?discard_decisions=true").status_code, http.get(url).status_code] == [204, 404]


@pytest.mark.parametrize(
    ("body", "query", "status", "cause"),
    [
        (b"PK no zip", {}, 422, "bad-zip"),
        (zipped({"a.pdf": b""}), {}, 422, "no-midi"),
        (zipped({"a.mid": b""}), {"model": "absent"}, 404, "unknown-model"),
        (zipped({"a.mid": b""}), {"candidate": "Bil Evans"}, 422, "unknown-performer"),
        (zipped({"a.mid": b"", "c.csv": "file\na.mid"}), {"id_column": "ref"}, 422, "no-column"),
    ],
    ids=["zip", "empty", "model", "candidate", "column"],
)
def test_bad_submission_is_refused_and_keeps_nothing(server, body, query, status, cause):
    response = server.http.post("/v1/batches", content=body, params=query)
    assert (response.status_code, response.json()["cause"]) == (status, cause)
    assert not list(server.home.glob("batches/**/*.zip"))


def test_command_line_works_alone_and_keeps_the_model_that_it_was_given(tmp_path, monkeypatch):
    monkeypatch.setenv("PIANOPRINT_HOME", str(tmp_path / "home"))
    (folder := tmp_path / "tapes").mkdir()
    (folder / "a.mid").write_bytes(take(1))
    (sheet := tmp_path / "list.csv").write_text("Tape,Who\na.mid,Ann Lee\n")

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout

    run("models", "promote", "bag-of-features", "--to", "mine")
    columns = ("--file-column", "tape", "--performer-column", "who")
    job = json.loads(
        run(
            "batches",
            "run",
            folder,
            "--catalogue",
            sheet,
            *columns,
            "--model",
            "mine",
            "--detach",
            "--format",
            "json",
        )
    )
    batch = job["id"]
    run("batches", "export", batch, status=1)
    run("models", "promote", "default", "--to", "mine")
    run("jobs", "resume", batch)
    row = json.loads(run("batches", "show", batch, "--format", "json"))
    assert row["attribution"]["model"]["version"] == attribute(take(1), model="bag-of-features").model.version
    assert row["audit"]["finding"] == "unknown"
    run("batches", "decide", batch, "correct", 1, "--performer", "Bo Day", "--reviewer", "Ana")
    assert "Ana" in run("batches", "history", batch, 1)
    run("batches", "export", batch, "-o", sheet, status=1)
    run("batches", "export", batch, "-o", out := tmp_path / "out.csv")
    assert out.read_text("utf-8-sig").splitlines()[1].startswith("a.mid,Ann Lee,")
    run("batches", "delete", batch, "--yes")
    assert run("batches", "--format", "json") == ""
