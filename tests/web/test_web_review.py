"""Two reviewers on one row, in Chromium."""

import io
from zipfile import ZipFile

import pytest
from browsing import watched_page
from playwright.sync_api import expect
from synthetic import play
from test_web_pages import browser, press  # noqa: F401

from pianoprint.performance.writing import write_midi


@pytest.fixture
def page(browser, server):  # noqa: F811
    with watched_page(browser, server.url) as opened:
        yield opened


def send(server, sheet):
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for number in (1, 2, 3):
            archive.writestr(f"{number}.mid", write_midi(play(0, number)))
        archive.writestr("list.csv", sheet)
    return server.http.post("/v1/batches", content=packed.getvalue()).raise_for_status().json()["id"]


def test_no_decision_and_no_typed_note_is_lost(page, server):
    batch = send(server, "file,pianist\n1.mid,Bo Day; Cy Fox\n2.mid,\n3.mid,\n")
    rows, note, decided = f"/v1/batches/{batch}/rows", page.get_by_label("Note"), page.locator(".decided")
    title = page.get_by_role("heading", level=1)
    page.goto(f"/#/row?id={batch}&number=1")
    note.fill("Hiss")
    page.reload()
    expect(note).to_have_value("Hiss")

    theirs = {"action": "corrected", "performer": "Una Karp", "note": "On the box."}
    colleague = server.http.put(f"{rows}/1/decision", json=theirs).json()["decision"]["reviewer"]
    press(page, "Next")
    expect(page.get_by_role("alert")).to_contain_text(f"{colleague} corrected it to Una Karp")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(decided).to_contain_text("Corrected Una Karp")
    expect(note).to_have_value("On the box. Hiss")
    press(page, "Next")
    expect(title).to_have_text("2.mid")
    stored = server.http.get(f"{rows}/1").json()["decision"]
    assert (stored["performer"], stored["note"]) == ("Una Karp", "On the box. Hiss")

    note.fill("Ask the donor")
    press(page, "Previous")
    press(page, "Keep Bo Day; Cy Fox")
    expect(decided).to_contain_text("Kept Bo Day; Cy Fox")
    second = server.http.get(f"{rows}/2").json()
    assert (second["decision"], second["note"]) == (None, "Ask the donor")

    note.fill("Left by the menu")
    with page.expect_response("**/rows/1/decision"):
        page.get_by_role("link", name="Batches", exact=True).click()
    first = server.http.get(f"{rows}/1").json()
    assert (first["decision"]["action"], first["note"]) == ("kept", "Left by the menu")

    for number in (2, 3):
        server.http.put(f"{rows}/{number}/decision", json=theirs).raise_for_status()
    page.goto(f"/#/batch?id={batch}")
    page.get_by_label("Corpus name").fill("two-reviewers")
    press(page, "Make the corpus")
    expect(page.get_by_text("several performers: 1.")).to_be_visible()
    server.http.put(f"{rows}/1/decision", json=theirs).raise_for_status()
    press(page, "Make the corpus")  # it differs now, so the page asks to replace the first
    expect(title).to_contain_text("two-reviewers")
    assert server.http.get("/v1/corpora/two-reviewers").json()["recordings"] == 3
    server.http.delete("/v1/corpora/two-reviewers").raise_for_status()
    page.go_back()
    press(page, "Delete the batch")
    expect(title).to_have_text("Batches")


def test_an_audit_that_checked_nothing_says_so(page, server):
    batch = send(server, "file,Whodunnit\n1.mid,Art Tatum\n2.mid,Art Tatum\n3.mid,Art Tatum\n")
    page.goto(f"/#/batch?id={batch}")
    expect(page.locator(".badge.succeeded")).to_be_visible()
    warning = server.http.get(f"/v1/batches/{batch}").json()["warning"]
    expect(page.locator(".card > :first-child").first).to_have_text(warning)
    page.goto("/#/batches")
    expect(page.locator(f"tr:has(a[href*='{batch}'])")).to_contain_text("No label checked")
    server.http.delete(f"/v1/batches/{batch}").raise_for_status()
