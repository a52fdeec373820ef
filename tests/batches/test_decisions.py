"""What a decision holds, and that nobody's work is lost unasked."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from archives import take, zipped
from click.testing import CliRunner
from test_batch_parts import database, settings  # noqa: F401
from test_batch_routes import finish

from pianoprint.archive.batches.batch import BatchRequest, Ruling
from pianoprint.archive.batches.review import decide, history, withdraw
from pianoprint.archive.batches.schema import decisions, rows
from pianoprint.archive.batches.store import StoredBatch
from pianoprint.archive.jobs.records import Records
from pianoprint.errors import ConflictError, InputError
from pianoprint_services.cli import main
from pianoprint_workers.tasks.batch import submit

URI = "https://example.org/arriale"
SHEET = 'file,pianist\n1.mid,"Tyner, McCoy; Una Karp"\n2.mid,The Bill Evans Trio\n3.mid,\n4.mid,\n'
FILES = {f"{n}.mid": take(3 * n, seconds=60) for n in range(1, 5)} | {"list.csv": SHEET}


@pytest.fixture
def batch(settings, database):  # noqa: F811
    job = submit(Records(database), settings, BatchRequest(), io.BytesIO(zipped(FILES)))
    return StoredBatch(database, settings, job.id)


def named(decision):
    return [(performer.name, performer.uri) for performer in decision.performers]


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_decision_holds_every_performer(batch):
    def rule(number, action, **said):
        return decide(batch, number, Ruling(action=action, **said), "Ana").decision

    typed = rule(3, "corrected", performer="tyner, mccoy; Lynne Arriale; McCoy Tyner")
    assert named(typed) == [("McCoy Tyner", None), ("Lynne Arriale", None)]
    assert typed.performer == "McCoy Tyner; Lynne Arriale"
    listed = rule(3, "corrected", performers=[{"name": "Van Eps, Mary Lou"}, {"name": "Bo Day", "uri": URI}])
    assert named(listed) == [("Van Eps, Mary Lou", None), ("Bo Day", URI)]
    assert named(kept := rule(1, "kept")) == [("McCoy Tyner", None), ("Una Karp", None)]
    assert (kept.action, rule(2, "kept").performer) == ("kept", "The Bill Evans Trio")
    for action, said, cause in [
        ("kept", {}, "names nobody"),
        ("corrected", {"performer": "Various"}, "needs the performer"),
        ("corrected", {"performer": "Bo Day; Cy Fox", "uri": URI}, "several performers"),
        (None, {"performer": "Bo Day", "note": "Sure"}, "no action"),
    ]:
        with pytest.raises(InputError, match=cause):
            rule(3, action, **said)


def test_a_change_on_a_stale_view_is_refused_and_a_note_replaces_no_decision(batch):
    noted = decide(batch, 3, Ruling(note="See the box", revision=0), "Ben")
    assert (noted.decision, noted.note, batch.describe().counts.decided) == (None, "See the box", 0)
    corrected = decide(batch, 3, Ruling(action="corrected", performer="Bo Day", revision=1), "Ana")
    assert corrected.decision.note == "See the box"
    with pytest.raises(ConflictError, match="opened it: Ana corrected it to Bo Day"):
        decide(batch, 3, Ruling(note="Hiss", revision=1), "Ben")
    with pytest.raises(ConflictError):
        withdraw(batch, 3, "Ben", revision=1)
    after = decide(batch, 3, Ruling(note="Hiss"), "Ben").decision
    assert (after.action, after.performer, after.reviewer, after.note) == (
        "corrected",
        "Bo Day",
        "Ana",
        "Hiss",
    )
    assert [(turn.action, turn.reviewer) for turn in history(batch, 3)] == [
        ("noted", "Ben"), ("corrected", "Ana"), ("noted", "Ben"),
    ]  # fmt: skip

    with ThreadPoolExecutor(4) as pool:
        ruling = Ruling(action="kept", revision=0)
        rivals = [pool.submit(decide, batch, 1, ruling, name) for name in "ABCD"]
    assert sum(isinstance(rival.exception(), ConflictError) for rival in rivals) == 3
    assert batch.item(1).revision == 1


def test_decisions_stored_by_0_2_0_open_whole(batch):
    old = {
        1: {"action": "corrected", "performer": "McCoy Tyner; Lynne Arriale", "uri": URI},
        2: {"action": "accepted", "performer": "Bill Evans", "uri": URI},
        3: {"action": "rejected", "performer": None, "uri": None},
    }
    rest = {"note": "Box 4", "reviewer": "Ana", "time": "2026-03-01T10:00:00Z"}
    with batch.database.transaction() as (connection, _):
        for number, said in old.items():
            which, text = {"batch": batch.id, "number": number}, json.dumps(said | rest)
            connection.execute(rows.update().filter_by(**which).values(decision=text))
            connection.execute(decisions.insert().values(**which, turn=1, entry=text))
    for number, said in old.items():
        item, [turn] = batch.item(number), history(batch, number)
        assert (item.revision, item.note) == (1, "Box 4")
        for read in (item.decision, turn):
            assert read.model_dump(mode="json", exclude={"performers", "rejected"}) == said | rest
    assert [named(batch.item(number).decision) for number in old] == [
        [("McCoy Tyner", None), ("Lynne Arriale", None)], [("Bill Evans", URI)], [],
    ]  # fmt: skip


def test_over_http_nothing_is_lost_unasked(server):
    http, url = server.http, finish(server, FILES)

    def rule(number, **said):
        return http.put(f"{url}/rows/{number}/decision", json=said)

    def make(**more):
        return http.post(f"{url}/corpus", json={"name": "decided", **more})

    rule(1, action="kept", revision=0).raise_for_status()
    for stale in (rule(1, note="Hiss", revision=0), http.delete(f"{url}/rows/1/decision?revision=0")):
        assert (stale.status_code, stale.json()["cause"]) == (409, "stale")
    rule(2, action="kept").raise_for_status()
    rule(3, action="corrected", performer="Bill Evans").raise_for_status()
    corpus = make().json()
    assert [(p["name"], p["recordings"]) for p in corpus["performers"]] == [("Bill Evans", 2)]
    assert corpus["left_out"] == [1]
    assert make().json() == corpus

    rule(4, action="corrected", performer="Bill Evans").raise_for_status()
    other = zipped({f"Bo Day/{n}.mid": FILES[f"{n}.mid"] for n in (1, 2, 3, 4)})
    for taken in (make(), http.put("/v1/corpora/DECIDED", content=other)):
        assert (taken.status_code, taken.json()["cause"]) == (409, "name-taken")
    curator = http.post("/v1/keys", json={"name": "curator of decided", "scopes": ["curate"]}).json()
    hers = {"Authorization": f"Bearer {curator['key']}"}
    refused = http.post(f"{url}/corpus", json={"name": "decided", "replace": True}, headers=hers)
    http.delete("/v1/keys/curator of decided").raise_for_status()
    assert (refused.status_code, '"train"' in refused.json()["detail"]) == (403, True)
    assert http.get("/v1/corpora/decided").json()["recordings"] == 2
    assert make(replace=True).json()["recordings"] == 3
    assert http.put("/v1/corpora/decided?replace=true", content=other).json()["recordings"] == 4
    http.delete("/v1/corpora/decided").raise_for_status()

    for address in (url, f"{url.replace('batches', 'jobs')}/record"):
        assert http.delete(address).json()["cause"] == "has-decisions"
    assert http.delete(url, params={"discard_decisions": True}).status_code == 204


def test_on_the_command_line_nothing_is_lost_unasked(tmp_path, monkeypatch):
    monkeypatch.setenv("PIANOPRINT_HOME", str(tmp_path / "home"))
    (source := tmp_path / "tapes.zip").write_bytes(zipped(FILES))

    def run(*arguments, status=0, answer=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=answer, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    batch = json.loads(run("batches", "run", source, "--format", "json").stdout)["id"]
    deciding = ("batches", "decide", batch)
    two = ("--performer", "Bo Day", "--performer", "Lynne Arriale", "--uri", "", "--uri", URI)
    row = json.loads(run(*deciding, "correct", 1, *two, "--reviewer", "Ana", "--format", "json").stdout)
    assert row["decision"]["performers"] == [
        {"name": "Bo Day", "uri": None}, {"name": "Lynne Arriale", "uri": URI},
    ]  # fmt: skip
    assert "corrected Bo Day; Lynne Arriale" in run(*deciding, "note", 1, "--note", "Hiss").stdout
    assert "Ana corrected" in run(*deciding, "keep", 1, "--revision", 0, status=1).stderr
    assert "Ana corrected" in run(*deciding, "keep", 1, "--reviewer", "Ben").stderr
    run(*deciding, "correct", 3, 4, "--performer", "Bo Day")
    assert "left out: 1." in run("batches", "corpus", batch, "--name", "ours").stderr
    run(*deciding, "correct", 2, "--performer", "Bo Day")
    for storing in (("batches", "corpus", batch), ("corpora", "add", source)):
        assert "--replace" in run(*storing, "--name", "ours", status=1).stderr
    run("batches", "corpus", batch, "--name", "ours", "--replace")

    assert "on 4 of its rows" in run("batches", "delete", batch, status=1, answer="n\n").stderr
    run("batches", "delete", batch, status=1)
    assert batch in run("batches").stdout
    run("batches", "delete", batch, "--yes")
    assert batch not in run("batches").stdout
